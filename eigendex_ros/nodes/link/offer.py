"""A run as a camera host gets it: with every file that its pose node reads."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, JsonValue

from eigendex_ros.config import Settings, read_bytes, validate
from eigendex_ros.errors import InputError
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.nodes.launching.graph import Job
from eigendex_ros.shapes import MAX_MESH_BYTES
from eigendex_ros.trials.planning.plan import Plan
from eigendex_ros.trials.planning.rig_setup import rig_of

_CAMERA_KEYS = {"cameras", "markers", "external_pose"}


class Offer(Settings):
    """The robot host's files are the only ones that count, so the log names what was used."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    namespace: str = Field(pattern=r"^/\w+$")
    leader: str
    followers: tuple[str, ...]
    plan: dict[str, JsonValue]  # In place of those files' paths it has the keys of `files`.
    files: dict[Annotated[str, Field(pattern=r"^\d+-[^/\x00]+$")], bytes]

    @classmethod
    def pack(cls, job: Job, namespace: str) -> "Offer":
        """Raises InputError if a file cannot be read."""
        names: dict[Path, str] = {}

        def renamed(value: Any, as_json: Any) -> Any:
            if isinstance(value, Path):
                return names.setdefault(value, f"{len(names)}-{value.name}")
            if isinstance(value, dict):
                return {key: renamed(value[key], as_json[key]) for key in value}
            if isinstance(value, tuple | list):
                return list(map(renamed, value, as_json))
            return as_json

        def portable(model: Settings, keys: set[str]) -> dict[str, Any]:
            document = model.model_dump(mode="json")
            return document | renamed(model.model_dump(include=keys), document)

        rig = rig_of(job.plan)
        assert rig
        plan = portable(job.plan, {"tasks"}) | {"rig": portable(rig, _CAMERA_KEYS)}
        files = {name: read_bytes(path, MAX_MESH_BYTES) for path, name in names.items()}
        return cls(
            namespace=namespace, leader=job.leader, followers=job.followers, plan=plan, files=files
        )

    def unpack(self, folder: Path, log_dir: Path) -> Plan:
        """The plan with its files in `folder`, and its frames going to `log_dir`."""
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        plan = validate(Plan, self.plan, folder / "run")
        rig = validate(Rig, plan.rig, folder / "rig").model_dump(mode="json")
        arguments = plan.arguments.model_copy(update={"log_dir": log_dir})
        plan = plan.model_copy(update={"rig": rig, "arguments": arguments})
        if any(plan.trial(n + 1).log.parent != log_dir for n in range(len(plan.slots))):
            raise InputError(f"the run's trial ids lead out of {log_dir}")
        return plan
