"""Each policy is copied beside its logs under its hash, so that a log can always be replayed."""

import hashlib
import tempfile
from pathlib import Path

from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole
from eigendex_ros.policy.policy_file import Policy, load_policy
from eigendex_ros.trials.study.folder import KEY_FOLDER, STUDY_FILE

_PROBE_BYTES = 32 << 10  # An empty file fits even on a full disk.


def stored_path(log_dir: Path, sha256: str) -> Path:
    if (log_dir / STUDY_FILE).exists():  # A policy file says where it came from.
        log_dir /= KEY_FOLDER
    return log_dir / "policies" / f"{sha256}.onnx"


def store_policy(log_dir: Path, policy: Policy) -> None:
    """Also makes sure that logs can be written there. Raises InputError."""
    try:
        if not (path := stored_path(log_dir, policy.sha256)).exists():
            write_whole(path, policy.path.read_bytes(), overwrite=True)  # As may another run.
        with tempfile.TemporaryFile(dir=log_dir) as probe:
            probe.write(bytes(_PROBE_BYTES))
    except OSError as error:
        raise InputError(f"cannot write logs to {log_dir}: {error.strerror}") from None
    _check(path, hashlib.sha256(path.read_bytes()).hexdigest())


def load_stored_policy(log_dir: Path, sha256: str) -> Policy:
    policy = load_policy(stored_path(log_dir, sha256))
    _check(policy.path, policy.sha256)
    return policy


def _check(path: Path, sha256: str) -> None:
    if sha256 != path.stem:
        raise InputError(f"{path} has changed: its SHA-256 is {sha256}; move it away")
