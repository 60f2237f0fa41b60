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
_OK, _WARN, _ERROR = 0, 1, 2

Phase = Literal["starting", "waiting", "preparing", "running", "ended", "finished"]


class Stage(Settings):
    phase: Phase = "starting"
    trial: int = 0
    start_ns: int = 0

    @property
    def key(self) -> str:
        return f"{self.phase} {self.trial}"

    def encode(self) -> bytes:
        return STAGE.encode(data=self.model_dump_json())

    @classmethod
    def decode(cls, data: bytes) -> "Stage":
        return cls.model_validate_json(STAGE.decode(data).data)


@dataclass
class Status:
    """One node's heartbeat on `diagnostics`."""

    node: str
    stage: str = ""  # The key of the last stage whose work it has done.
    fault: str = ""  # Ends the trial.
    fatal: bool = False  # The fault ends the run too.
    warning: str = ""
    stopping: bool = False  # It was told to stop by a signal.
    values: dict[str, Any] = field(default_factory=dict)

    def encode(self, stamp_ns: int, run_id: str) -> bytes:
        values = {
            "stage": self.stage,
            "fatal": self.fatal,
            "stopping": self.stopping,
            **self.values,
        }
        pairs = [make("diagnostic_msgs/msg/KeyValue", k, json.dumps(v)) for k, v in values.items()]
        level = _ERROR if self.fault else _WARN if self.warning else _OK
        text = self.fault or self.warning or self.stage
        entry = make("diagnostic_msgs/msg/DiagnosticStatus", level, self.node, text, run_id, pairs)
        return DIAGNOSTICS.encode(header=header(stamp_ns, ""), status=[entry])


def decode_statuses(data: bytes, run_id: str) -> list[Status]:
    """This run's entries; other programs publish diagnostics too."""
    statuses = []
    for entry in DIAGNOSTICS.decode(data).status:
        if entry.hardware_id == run_id:
            values = {pair.key: json.loads(pair.value) for pair in entry.values}
            statuses.append(
                Status(
                    node=entry.name,
                    stage=values.pop("stage"),
                    fault=entry.message if entry.level == _ERROR else "",
                    fatal=values.pop("fatal"),
                    warning=entry.message if entry.level == _WARN else "",
                    stopping=values.pop("stopping"),
                    values=values,
                )
            )
    return statuses
