"""Runs an ONNX graph one step at a time, carrying its recurrent state."""

import os
import threading
from functools import partial

import numpy as np
import onnxruntime

from eigendex_ros.errors import InputError
from eigendex_ros.policy.metadata import Ports

_SPLIT_ABOVE_BYTES = 4 << 20  # A smaller network runs from the cache, and gains nothing.
FIRST_STEP_S = 10.0


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """A one-thread CPU session: more threads only add jitter at a batch of one."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # Errors arrive as exceptions.
    # Weights in another file would be read from the working folder, and escape the policy's hash.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def first_run(
    session: onnxruntime.InferenceSession, names: list[str], inputs: dict[str, np.ndarray]
) -> list[np.ndarray]:
    """Runs a graph that is not yet trusted to end."""
    options = onnxruntime.RunOptions()
    timer = threading.Timer(FIRST_STEP_S, setattr, (options, "terminate", True))
    timer.start()
    try:
        return session.run(names, inputs, options)
    finally:
        timer.cancel()
        if options.terminate:
            raise InputError(f"one step of the network takes more than {FIRST_STEP_S:g} s")


class _BoundSession:
    """Runs on fixed arrays, which spares each call the conversion of its inputs and outputs."""

    def __init__(
        self, session: onnxruntime.InferenceSession, inputs: dict[str, np.ndarray], names: list[str]
    ) -> None:
        self.inputs = inputs  # The binding holds only their addresses.
        # Copies, because a graph may hand an input back as an output.
        copies = map(np.array, first_run(session, names, inputs))
        self.outputs = dict(zip(names, copies, strict=True))
        binding = session.io_binding()
        for bind, arrays in ((binding.bind_input, inputs), (binding.bind_output, self.outputs)):
            for name, array in arrays.items():
                bind(name, "cpu", 0, array.dtype.type, array.shape, array.ctypes.data)
        self.run = partial(session.run_with_iobinding, binding)


class Network:
    def __init__(
        self,
        model: bytes,
        ports: Ports,
        observation_size: int,
        session: onnxruntime.InferenceSession | None = None,
        split: bool = True,
    ) -> None:
        """`session` saves opening `model` again, if the caller has already done so."""
        self.observation = np.zeros((1, observation_size), np.float32)
        self._fed_state = {port.input: np.zeros(port.shape, np.float32) for port in ports.state}
        inputs = {ports.observation: self.observation, **self._fed_state}
        self.ahead: _BoundSession | None = None
        if split and ports.state and len(model) > _SPLIT_ABOVE_BYTES:
            from eigendex_ros.policy.split import split_state_work  # `onnx` is slow to import.

            if parts := split_state_work(model, ports):
                first, session = map(open_session, parts)
                names = [output.name for output in first.get_outputs()]
                self.ahead = _BoundSession(first, self._fed_state, names)
                inputs |= self.ahead.outputs
        names = [ports.action, *(port.output for port in ports.state)]
        self._main = _BoundSession(session or open_session(model), inputs, names)
        self._output = output = self._main.outputs[ports.action]
        # Each step overwrites these arrays.
        self.mean = output.astype(np.result_type(output, np.float32), copy=False)
        self.state = {port.input: self._main.outputs[port.output] for port in ports.state}
        self.reset()

    def reset(self) -> None:
        for array in self.state.values():
            array[:] = 0
        self._prepared = False

    def prepare(self) -> None:
        """Does the part of the next step that depends on the state alone."""
        if not self._prepared:
            for name, array in self.state.items():
                self._fed_state[name][:] = array
            if self.ahead:
                self.ahead.run()
            self._prepared = True

    def run(self) -> None:
        """One step, from `observation` to `mean`."""
        self.prepare()
        self._main.run()
        self._prepared = False
        if self.mean is not self._output:
            self.mean[:] = self._output

    def step(self, observation: np.ndarray) -> np.ndarray:
        """The mean action (1, m) for an observation (1, n)."""
        self.observation[:] = observation
        self.run()
        return self.mean.copy()
