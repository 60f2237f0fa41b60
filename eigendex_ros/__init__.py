"""Run, log and score dexterous-hand policies."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigendex_ros.policy.controller import Controller

__all__ = ["Controller"]
__version__ = "0.2.1"

# ONNX Runtime's wheels otherwise start a thread that reports their use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    # Lazy, so that `eigendex --help` does not wait for ONNX Runtime and MuJoCo.
    if name == "Controller":
        from eigendex_ros.policy.controller import Controller

        return Controller
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
