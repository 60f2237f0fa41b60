"""What a policy file says about itself, stored as JSON in its ONNX metadata."""

from pydantic import Field, JsonValue, PositiveInt

from eigendex_ros.config import Settings
from eigendex_ros.policy.contract import Contract

METADATA_KEY = "eigendex_ros"
MAX_POLICY_BYTES = 1 << 30


class StatePort(Settings):
    """A recurrent tensor: zero at reset, and fed back from `output` to `input`."""

    input: str
    output: str
    shape: tuple[PositiveInt, ...]


class Ports(Settings):
    """The names of the graph's float32 tensors."""

    observation: str  # (1, observation size)
    action: str  # (1, action size): the mean, not yet clipped.
    state: tuple[StatePort, ...] = ()


class InputStatistics(Settings):
    """The observation's mean and deviation in training."""

    mean: tuple[float, ...]
    std: tuple[float, ...]


class Probe(Settings):
    """One step of a short episode from the zero state, which is run again on every load."""

    observation: tuple[float, ...]
    action: tuple[float, ...]


class Metadata(Settings):
    format_version: int = 1
    contract: Contract
    ports: Ports
    simulation_only: bool = False
    input_statistics: InputStatistics | None = None
    provenance: dict[str, JsonValue] = Field(default_factory=dict)
    probes: tuple[Probe, ...] = Field(min_length=1, max_length=100)
