"""Hosts an emulated rig's devices, and does what its operator would: lays the object down."""

import sys
import time
from contextlib import ExitStack

import numpy as np

from eigendex_ros.emulators.host import EmulatorHost
from eigendex_ros.errors import InputError
from eigendex_ros.nodes.core import priority, qos
from eigendex_ros.nodes.core.base import Launch
from eigendex_ros.nodes.core.follower import Follower
from eigendex_ros.nodes.devices.emulated_topics import serve_topics
from eigendex_ros.samples import JointSample
from eigendex_ros.sim.world import SETTLE_S
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.records import RecordEncoder
from eigendex_ros.trials.planning.rig_setup import rig_of
from eigendex_ros.trials.steps.simulation import CAMERA_RATE_HZ, encode_exposure

_DRIVERS_LEAVE_S = 3.0


class EmulatorNode(Follower):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        rig, trial = rig_of(self.plan), self.plan.trial(1)
        assert rig
        task, folder = trial.task, launch.job.folder
        if any((t.body, t.furniture) != (task.body, task.furniture) for t in self.plan.tasks):
            raise InputError("an emulated rig has one scene a run, but these tasks have several")
        host = EmulatorHost(
            rig, trial.contract, task.body, task.furniture, trial.start_pose, folder
        )
        # A hand with its motors off would drop it, so it is held where it has settled.
        self._held_pose: np.ndarray | None = host.object_pose
        self._resources = ExitStack()
        self._host = self._resources.enter_context(host)
        serve_topics(self, rig, host)
        self._exposures = RecordEncoder(self.now_ns())
        self._send_truth = self.sender(messages.TRUTH, qos.LIVE)
        self._send_pose = self.sender(messages.OBJECT_POSE, qos.LIVE)
        self._frame_at_s = self._settled_s = 0.0
        priority.run_first(priority.EMULATOR)  # A real device does not wait for a busy computer.

    def enter(self) -> None:
        if self.stage.phase == "placing":
            self._held_pose = None
            self._host.place_object(self.trial.start_pose)
            self._settled_s = time.monotonic() + SETTLE_S

    def ready(self) -> bool:
        return time.monotonic() >= self._settled_s

    def poll(self) -> float:
        if (now_s := time.monotonic()) >= self._frame_at_s:
            self._frame_at_s = max(self._frame_at_s + 1 / CAMERA_RATE_HZ, now_s)
            with self._host.lock:
                if self._held_pose is not None:
                    self._host.place_object(self._held_pose)
                stamp_ns, q_rad, pose = self.now_ns(), self._host.q_rad, self._host.object_pose
            if self.plan.arguments.pose == "truth":
                self._send_pose(messages.encode_pose(stamp_ns, pose))
            else:
                joints = JointSample(stamp_ns, self._host.world.joint_names, q_rad, np.zeros(0))
                self._send_truth(encode_exposure(self._exposures, joints, q_rad, pose))
        return self._frame_at_s - time.monotonic()

    def leave(self, reason: str) -> None:
        """Outlives the drivers, as a real device would, and says how they left it."""
        deadline_s = time.monotonic() + _DRIVERS_LEAVE_S
        while True:
            self.spin(0.01)
            unsafe = [name for name, safety in self._host.safety().items() if not safety.safe]
            if not unsafe or time.monotonic() > deadline_s:
                break
        time.sleep(0.2)  # For the drivers' last words.
        self._resources.close()
        verdict = f"{', '.join(unsafe)} NOT safe" if unsafe else "all safe"
        print(f"Emulated devices at exit: {verdict}.", file=sys.stderr)
