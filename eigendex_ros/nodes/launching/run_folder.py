"""A run's private folder, which does not pile up even if every process of a run is killed."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX, _LOCK = "eigendex-run-", ".in-use"


@contextmanager
def run_folder() -> Iterator[Path]:
    """Also removes this user's folders whose lock nobody holds any more."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError):
            if lock.parent.lstat().st_uid == os.getuid():
                with lock.open("r+b") as abandoned:
                    fcntl.flock(abandoned, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(lock.parent)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    try:
        with (draft := folder / f"{_LOCK}.partial").open("xb") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            draft.rename(folder / _LOCK)  # Only now, or another run could take it for abandoned.
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
