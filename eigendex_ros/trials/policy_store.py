"""Each policy is copied beside its logs under its hash, so that a log can always be replayed."""

import hashlib
from pathlib import Path

from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole
from eigendex_ros.policy.policy_file import Policy, load_policy
from eigendex_ros.trials.study.folder import KEY_FOLDER, STUDY_FILE


def stored_path(log_dir: Path, sha256: str) -> Path:
    if (log_dir / STUDY_FILE).exists():  # A policy file says where it came from.
        log_dir /= KEY_FOLDER
    return log_dir / "policies" / f"{sha256}.onnx"


def store_policy(log_dir: Path, policy: Policy) -> None:
    path = stored_path(log_dir, policy.sha256)
    if not path.exists():
        write_whole(path, policy.path.read_bytes(), overwrite=True)  # Another run may be at it too.
    _check(path, hashlib.sha256(path.read_bytes()).hexdigest())


def load_stored_policy(log_dir: Path, sha256: str) -> Policy:
    policy = load_policy(stored_path(log_dir, sha256))
    _check(policy.path, policy.sha256)
    return policy


def _check(path: Path, sha256: str) -> None:
    if sha256 != path.stem:
        raise InputError(f"{path} has changed: its SHA-256 is {sha256}; move it away")
