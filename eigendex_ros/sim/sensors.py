"""Noise and delay between the simulated world and what the nodes are told about it."""

from collections import deque
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from eigendex_ros.config import Settings
from eigendex_ros.geometry import perturb_pose
from eigendex_ros.samples import JointSample, PoseSample

if TYPE_CHECKING:  # Every node reads these settings, and few need MuJoCo.
    from eigendex_ros.sim.world import World


class SensorSettings(Settings):
    """Standard deviations for each axis or joint. The defaults are perfect sensors."""

    pose_noise_m: float = Field(default=0.0, ge=0, le=0.1, description="Simulated position noise.")
    pose_noise_rad: float = Field(default=0.0, ge=0, le=1, description="Simulated rotation noise.")
    pose_delay_s: float = Field(default=0.0, ge=0, le=1, description="Simulated pose delay.")
    joint_noise_rad: float = Field(default=0.0, ge=0, le=1, description="Simulated encoder noise.")
    velocity_noise_rad_s: float = Field(
        default=0.0, ge=0, le=10, description="Simulated noise on joint speeds."
    )


class Sensors:
    def __init__(self, settings: SensorSettings, rate_hz: float, rng: np.random.Generator) -> None:
        self._settings, self._rng = settings, rng
        self._poses: deque[PoseSample] = deque(maxlen=round(settings.pose_delay_s * rate_hz) + 1)

    def read(self, world: "World", stamp_ns: int) -> tuple[JointSample, PoseSample]:
        """Call once a tick. A delayed pose keeps the stamp at which it was captured."""
        settings, noise = self._settings, self._rng.standard_normal
        q_rad, qd_rad_s, pose = world.q_rad, world.qd_rad_s, world.object_pose
        if settings.joint_noise_rad or settings.velocity_noise_rad_s:
            q_rad += settings.joint_noise_rad * noise(len(q_rad))
            qd_rad_s += settings.velocity_noise_rad_s * noise(len(q_rad))
        if settings.pose_noise_m or settings.pose_noise_rad:
            shift_m, turn_rad = settings.pose_noise_m * noise(3), settings.pose_noise_rad * noise(3)
            pose = perturb_pose(pose, shift_m, turn_rad)
        self._poses.append(PoseSample(stamp_ns, pose))
        return JointSample(stamp_ns, world.joint_names, q_rad, qd_rad_s), self._poses[0]
