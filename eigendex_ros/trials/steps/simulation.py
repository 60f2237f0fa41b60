"""One trial's simulated device, in lockstep. The simulator node and `evaluate` both drive it."""

import math
from typing import NamedTuple

import numpy as np

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.device import Reading
from eigendex_ros.hardware.safety.guard import Guard
from eigendex_ros.samples import JointSample, PoseSample
from eigendex_ros.sim.sensors import Sensors
from eigendex_ros.sim.world import World
from eigendex_ros.trials.log.records import RecordEncoder
from eigendex_ros.trials.planning.arguments import Arguments
from eigendex_ros.trials.planning.plan import Trial
from eigendex_ros.trials.task import ToolTask

CAMERA_RATE_HZ = 30
_CAMERA_LATENCY_S = 0.03  # From the exposure until the policy has the pose.


class Readout(NamedTuple):
    joints: JointSample
    pose_ns: int  # The capture time of the newest pose that this tick may use.
    pose: PoseSample | None = None  # With pose:=truth.
    exposure: bytes | None = None  # With pose:=camera, on the ticks at which it takes a frame.


class Simulation:
    """The seed and the commands alone decide what happens; no clock is read."""

    def __init__(self, trial: Trial, arguments: Arguments, start_ns: int) -> None:
        contract, task = trial.contract, trial.task
        self._start_ns, self._rate_hz, self._tick = start_ns, contract.rate_hz, 0
        self.stamp_ns = start_ns
        self._arguments, self._start_rad = arguments, contract.start_rad
        rng = trial.sensor_rng()
        self._sensors = Sensors(arguments, contract.rate_hz, rng)
        self._exposures = RecordEncoder(start_ns)
        self.world = World(contract, task.body, task.furniture)
        self.world.reset(self._start_rad, trial.start_pose)
        table = [task.table] if isinstance(task, ToolTask) else []
        period_s = 1 / contract.rate_hz
        self._guard = Guard(
            contract.robot, contract.joint_names, period_s, table, dry_run=arguments.dry_run
        )
        self._guard.arm(self._reading(), 0.0)
        self._guard.start(0.0, period_s)

    @property
    def guard_counts(self) -> dict[str, dict[str, int]]:
        return {"limited": dict(self._guard.limited), "rejected": dict(self._guard.rejected)}

    def read(self) -> Readout:
        """Call once a tick."""
        joints, pose = self._sensors.read(self.world, self.stamp_ns)
        if self._arguments.pose == "truth":
            return Readout(joints, pose.stamp_ns, pose=pose)
        every = math.ceil(self._rate_hz / CAMERA_RATE_HZ)
        lag = math.ceil((_CAMERA_LATENCY_S + self._arguments.pose_delay_s) * self._rate_hz)
        pose_ns = self._stamp_of(max(0, self._tick - lag) // every * every)
        if self._tick % every:
            return Readout(joints, pose_ns)
        exposure = encode_exposure(
            self._exposures, joints, self.world.q_rad, self.world.object_pose
        )
        return Readout(joints, pose_ns, exposure=exposure)

    def advance(self, q_target_rad: np.ndarray | None) -> None:
        """None: the policy sent nothing. Raises Fault if the guard stops the robot."""
        reading = self._reading()
        if q_target_rad is not None:
            self._guard.command(q_target_rad, reading.stamp_s)
        guarded_rad = self._guard.step(reading, reading.stamp_s)
        if self._guard.fault or guarded_rad is None:
            raise Fault(self._guard.fault)
        self.world.step(self._start_rad if self._arguments.dry_run else guarded_rad)
        self._tick += 1
        self.stamp_ns = self._stamp_of(self._tick)

    def _reading(self) -> Reading:
        world, time_s = self.world, self._tick / self._rate_hz
        return Reading(time_s, world.q_rad, world.qd_rad_s, world.external_torque_nm)

    def _stamp_of(self, tick: int) -> int:
        return self._start_ns + round(tick * 1e9 / self._rate_hz)


def encode_exposure(
    encoder: RecordEncoder, joints: JointSample, true_q_rad: np.ndarray, object_pose: np.ndarray
) -> bytes:
    """What a simulated camera needs to draw a frame, and what the encoders read meanwhile."""
    return encoder.encode(
        joints.stamp_ns, q_rad=true_q_rad, measured_q_rad=joints.q_rad, object_pose=object_pose
    )
