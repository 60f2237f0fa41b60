"""How the nodes agree: the referee announces a stage, and each node's status acknowledges it."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from eigendex_ros.config import Settings
from eigendex_ros.trials.log.messages import DIAGNOSTICS, Topic, header, make

STAGE = Topic("trial/stage", "std_msgs/msg/String")
# In lockstep: the header has the tick's stamp, and `time_ref` that of the pose which it uses.
TICK = Topic("sim/tick", "sensor_msgs/msg/TimeReference")
CLOCK = Topic("/clock", "rosgraph_msgs/msg/Clock")
_FLAGS = ("stage", "done", "fatal", "stopping")
_OK, _WARN, _ERROR = 0, 1, 2

Phase = Literal[
    "starting",  # Devices are opened and checked.
    "waiting",  # For the operator.
    "arming",  # This and the next four happen only on a rig.
    "releasing",
    "homing",
    "placing",
    "checking",
    "preparing",  # The log is opened, and the guards expect this trial's commands.
    "running",
    "ended",
    "finished",
]
MOVING_PHASES: tuple[Phase, ...] = ("arming", "releasing", "homing")


class Stage(Settings):
    phase: Phase = "starting"
    trial: int = 0
    start_ns: int = 0
    serial: int = 0  # Counts announcements, since a phase may come twice in a trial.

    @property
    def key(self) -> str:
        return f"{self.phase} {self.trial} #{self.serial}"

    def encode(self) -> bytes:
        return STAGE.encode(data=self.model_dump_json())

    @classmethod
    def decode(cls, data: bytes) -> "Stage":
        return cls.model_validate_json(STAGE.decode(data).data)


@dataclass
class Status:
    """One node's heartbeat on `diagnostics`."""

    node: str
    stage: str = ""  # The key of the stage that it is in.
    done: bool = False  # It has done that stage's work.
    fault: str = ""  # Ends the trial.
    fatal: bool = False  # The fault ends the run too.
    warning: str = ""
    stopping: bool = False  # It was told to stop by a signal.
    values: dict[str, Any] = field(default_factory=dict)

    def encode(self, stamp_ns: int, run_id: str) -> bytes:
        values = {name: getattr(self, name) for name in _FLAGS} | self.values
        pairs = [make("diagnostic_msgs/msg/KeyValue", k, json.dumps(v)) for k, v in values.items()]
        level = _ERROR if self.fault else _WARN if self.warning else _OK
        text = self.fault or self.warning or self.stage.partition(" ")[0]
        entry = make("diagnostic_msgs/msg/DiagnosticStatus", level, self.node, text, run_id, pairs)
        return DIAGNOSTICS.encode(header=header(stamp_ns, ""), status=[entry])


def decode_statuses(data: bytes, run_id: str) -> list[Status]:
    """This run's entries; other programs publish diagnostics too."""
    statuses = []
    for entry in DIAGNOSTICS.decode(data).status:
        if entry.hardware_id == run_id:
            values = {pair.key: json.loads(pair.value) for pair in entry.values}
            flags = {name: values.pop(name) for name in _FLAGS}
            fault, warning = (entry.message * (entry.level == level) for level in (_ERROR, _WARN))
            statuses.append(
                Status(entry.name, fault=fault, warning=warning, values=values, **flags)
            )
    return statuses
