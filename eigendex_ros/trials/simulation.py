"""One trial's simulated device, in lockstep. The simulator node and `evaluate` both drive it."""

import numpy as np

from eigendex_ros.samples import JointSample, PoseSample
from eigendex_ros.sim.sensors import Sensors
from eigendex_ros.sim.world import World
from eigendex_ros.trials.arguments import Arguments
from eigendex_ros.trials.plan import Trial

_START_STREAM, _SENSOR_STREAM = 1, 2  # Separate, so that noise does not change the start pose.


def draw_start_pose(trial: Trial) -> np.ndarray:
    return trial.task.draw_start_pose(np.random.default_rng([trial.seed, _START_STREAM]))


class Simulation:
    """The seed and the commands alone decide what happens; no clock is read."""

    def __init__(self, trial: Trial, arguments: Arguments, start_ns: int) -> None:
        contract, task = trial.contract, trial.task
        self._start_ns, self._rate_hz, self._tick = start_ns, contract.rate_hz, 0
        self._dry_run, self._start_rad = arguments.dry_run, contract.start_rad
        rng = np.random.default_rng([trial.seed, _SENSOR_STREAM])
        self._sensors = Sensors(arguments, contract.rate_hz, rng)
        self.world = World(contract, task.body, task.furniture)
        self.world.reset(self._start_rad, draw_start_pose(trial))

    @property
    def stamp_ns(self) -> int:
        return self._start_ns + round(self._tick * 1e9 / self._rate_hz)

    def read(self) -> tuple[JointSample, PoseSample]:
        """Call once a tick."""
        return self._sensors.read(self.world, self.stamp_ns)

    def advance(self, q_target_rad: np.ndarray) -> None:
        self.world.step(self._start_rad if self._dry_run else q_target_rad)
        self._tick += 1
