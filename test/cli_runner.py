"""Runs the `eigendex` command as a user would."""

import json
import subprocess
import sys

COMMAND = [sys.executable, "-m", "eigendex_ros"]


def eigendex(*words, timeout_s=120, **options) -> subprocess.CompletedProcess:
    command = [*COMMAND, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout_s, **options)


def eigendex_json(*words, **options) -> dict:
    result = eigendex(*words, "--json", **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
