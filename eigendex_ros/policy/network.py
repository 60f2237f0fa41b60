"""Runs an ONNX graph one step at a time, carrying its recurrent state."""

import numpy as np
import onnxruntime

from eigendex_ros.policy.metadata import Ports

_SPLIT_ABOVE_BYTES = 4 << 20  # A smaller network runs from the cache, and gains nothing.


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """A one-thread CPU session: more threads only add jitter at a batch of one."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # Errors arrive as exceptions.
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Network:
    def __init__(
        self, model: bytes, ports: Ports, session: onnxruntime.InferenceSession | None = None
    ) -> None:
        """`session` saves opening `model` again, if the caller has already done so."""
        self._ports = ports
        self._ahead: onnxruntime.InferenceSession | None = None
        if ports.state and len(model) > _SPLIT_ABOVE_BYTES:
            from eigendex_ros.policy.split import split_state_work  # `onnx` is slow to import.

            if parts := split_state_work(model, ports):
                self._ahead, session = map(open_session, parts)
        self._session = session or open_session(model)
        self._outputs = [ports.action, *(port.output for port in ports.state)]
        self.reset()

    def reset(self) -> None:
        self.state = {port.input: np.zeros(port.shape, np.float32) for port in self._ports.state}
        self._prepared: dict[str, np.ndarray] | None = None

    def prepare(self) -> dict[str, np.ndarray]:
        """Does the part of the next step that depends on the state alone."""
        if self._prepared is None:
            self._prepared = {}
            if self._ahead:
                names = [output.name for output in self._ahead.get_outputs()]
                self._prepared = dict(zip(names, self._ahead.run(names, self.state), strict=True))
        return self._prepared

    def step(self, observation: np.ndarray) -> np.ndarray:
        """The mean action (1, m) for a float32 observation (1, n)."""
        inputs = {self._ports.observation: observation, **self.state, **self.prepare()}
        mean, *state = self._session.run(self._outputs, inputs)
        self.state, self._prepared = dict(zip(self.state, state, strict=True)), None
        return mean
