"""What must be the same for trials to be pooled: the task, the gains and the set-up."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from eigendex_ros.sim.sensors import SensorSettings
from eigendex_ros.trials.log.schema import Header
from eigendex_ros.trials.task import Task

Conditions = dict[str, Any]
_SET_UP = ("pose", *SensorSettings.model_fields)
# Of a rig's devices. Addresses and calibrations are left out: they may change between days.
_SERVO = "driver version kp kd torque_share p_gain d_gain current_ma speed_coeff current_coeff"


def task_conditions(task: Task) -> Conditions:
    """Long lists are given by hash. Where a mesh lies does not matter."""
    document = task.model_dump(mode="json", exclude={"tool": {"mesh"}})
    conditions = {f"rules.{name}": value for name, value in document.pop("rules").items()}
    for name, value in document.items():
        text = json.dumps(value)
        digest = f"SHA-256 {hashlib.sha256(text.encode()).hexdigest()[:12]}"
        conditions[name] = value if len(text) < 80 else digest
    return conditions


def gain_conditions(
    joints: Iterable[tuple[str, float | None, float | None]], rig: Mapping[str, Any] | None
) -> Conditions:
    """In simulation the policy's training gains drive the joints; on a rig, the rig's do."""
    if rig is None:
        return {f"gains (kp, kd) of {name}": [kp, kd] for name, kp, kd in joints}
    devices = rig.get("devices", {}).items()
    return {
        f"{name}.{k}": v for name, each in devices for k, v in each.items() if k in _SERVO.split()
    }


def set_up_conditions(arguments: Mapping[str, Any], rig: Mapping[str, Any] | None) -> Conditions:
    kind = "simulation" if rig is None else "emulated rig" if rig.get("emulated") else "real rig"
    return {"set-up": kind} | {name: arguments.get(name) for name in _SET_UP}


def header_gains(header: Header) -> Conditions:
    return gain_conditions(zip(header.joint_names, header.kp, header.kd, strict=True), header.rig)


def first_difference(one: Conditions, other: Conditions) -> str:
    """Such as `rules.tolerance_m (0.03 and 0.02)`, or nothing."""
    for name in one | other:
        if one.get(name) != other.get(name):
            return f"{name} ({one.get(name)} and {other.get(name)})"
    return ""
