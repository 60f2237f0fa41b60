"""What a policy file says about itself, stored as JSON in its ONNX metadata."""

import math

from pydantic import Field, JsonValue, PositiveInt, model_validator

from eigendex_ros.config import Settings, validate
from eigendex_ros.documents import parse_json
from eigendex_ros.errors import InputError
from eigendex_ros.policy.contract import Contract

METADATA_KEY = "eigendex_ros"
MAX_POLICY_BYTES = 1 << 30
MAX_SOURCE_BYTES = 2 << 30  # A checkpoint also holds a critic and an optimiser.
MAX_STATE_VALUES = 16 << 20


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

    @model_validator(mode="after")
    def _check(self) -> "Ports":
        if (size := sum(math.prod(port.shape) for port in self.state)) > MAX_STATE_VALUES:
            raise ValueError(f"the state has {size:,} values; the limit is {MAX_STATE_VALUES:,}")
        return self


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


def parse_metadata(text: str, label: str) -> Metadata:
    """Raises InputError. It opens no file, whatever the text names."""
    try:
        document = parse_json(text)
    except ValueError as error:
        raise InputError(f"{label}: its metadata is damaged: {error}") from None
    return validate(Metadata, document, label)
