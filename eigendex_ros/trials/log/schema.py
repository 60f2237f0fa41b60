"""What a log holds besides its topics: the header and the events."""

import platform
from functools import cache
from importlib.metadata import version

from pydantic import ConfigDict, Field, JsonValue

from eigendex_ros import __version__
from eigendex_ros.config import Settings
from eigendex_ros.trials.log.messages import EVENTS
from eigendex_ros.trials.outcome import Outcome
from eigendex_ros.trials.planning.plan import (
    HIDDEN,
    AnyTask,
    Plan,
    PolicyName,
    StudyTag,
    Trial,
    utc_now,
)

HEADER_NAME, SUMMARY_NAME = "eigendex_ros.header", "eigendex_ros.summary"


class Header(Settings):
    """The trial's resolved configuration."""

    format_version: int = 1
    trial_id: str = Field(pattern=r"^\w[\w.-]*$")  # It names the folder of the trial's notes.
    created_at: str
    task: AnyTask
    seed: int
    policy: PolicyName  # HIDDEN in a blinded study.
    study: StudyTag | None = None
    joint_names: tuple[str, ...]  # The order of the records' joints.
    rate_hz: float
    kp: tuple[float | None, ...]
    kd: tuple[float | None, ...]
    arguments: dict[str, JsonValue]
    rig: dict[str, JsonValue] | None = None
    software: dict[str, str]


def make_header(plan: Plan, trial: Trial) -> Header:
    contract, policy = trial.contract, trial.policy
    name = PolicyName(name=policy.name, sha256=policy.sha256, contract=contract.name)
    return Header(
        trial_id=trial.id,
        created_at=utc_now(),
        task=trial.task,
        seed=trial.seed,
        policy=HIDDEN if trial.study and trial.study.blind else name,
        study=trial.study,
        joint_names=contract.joint_names,
        rate_hz=contract.rate_hz,
        kp=tuple(joint.kp for joint in contract.joints.values()),
        kd=tuple(joint.kd for joint in contract.joints.values()),
        arguments=plan.arguments.model_dump(mode="json", exclude={"experiment"}),
        rig=plan.rig,
        software=_software(),
    )


@cache
def _software() -> dict[str, str]:
    libraries = {name: version(name) for name in ("mujoco", "numpy", "onnxruntime")}
    return {"eigendex_ros": __version__, "python": platform.python_version(), **libraries}


class Event(Settings):
    """JSON on the `events` topic."""

    model_config = ConfigDict(extra="ignore")

    stamp_ns: int
    trial_id: str
    kind: str  # `start` or `end`; readers pass over kinds that they do not know.
    text: str = ""
    outcome: Outcome | None = None
    # How many records the log must hold; None where the node could no longer be asked.
    policy_records: int | None = None
    referee_records: int | None = None
    interrupted: bool = False  # The run ended, by a signal or a crash, before the trial did.
    # By node, then `limited` or `rejected`, then cause: how often in this trial.
    guard: dict[str, dict[str, dict[str, int]]] = Field(default_factory=dict)

    def encode(self) -> bytes:
        return EVENTS.encode(data=self.model_dump_json(exclude_defaults=True))

    @classmethod
    def decode(cls, data: bytes) -> "Event":
        return cls.model_validate_json(EVENTS.decode(data).data)
