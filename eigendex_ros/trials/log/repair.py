"""Copies a log that a crash left open into one that standard readers accept."""

from pathlib import Path

from eigendex_ros.errors import InputError
from eigendex_ros.trials.analysis.score import TrialScore
from eigendex_ros.trials.log.messages import STORE, Topic
from eigendex_ros.trials.log.reader import read_header
from eigendex_ros.trials.log.scan import DAMAGE_NAME, scan
from eigendex_ros.trials.log.writer import LogWriter


def repair_log(path: Path, out: Path) -> TrialScore:
    """Leaves `path` as it is. The copy scores as the original does."""
    if out.exists():
        raise InputError(f"{out} already exists; choose another name")
    raw = scan(path, lambda _: True)
    header = read_header(path, raw)
    streams = {
        Topic(name, raw.types[name]): (raw.stamps_ns[name], messages)
        for name, messages in raw.messages.items()
        if raw.types[name] in STORE.types
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    writer = LogWriter(out, header)
    if raw.damaged_chunks:
        writer.add_metadata(DAMAGE_NAME, {"chunks": raw.damaged_chunks})
    writer.write_streams(streams)
    return writer.close()
