"""Publishes the object's pose in the robot frame, under the stamp of its capture."""

import os

from eigendex_ros.errors import EigendexError
from eigendex_ros.hardware.device import Check
from eigendex_ros.nodes.core import priority
from eigendex_ros.nodes.core.base import Launch
from eigendex_ros.nodes.core.follower import Follower
from eigendex_ros.nodes.pose.camera_source import CameraSource
from eigendex_ros.nodes.pose.pose_sources import ExternalSource, SimulatedSource, Source
from eigendex_ros.nodes.pose.preview import Preview
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.planning.rig_setup import rig_of
from eigendex_ros.trials.steps.vision import load_trackers

_POLL_S = 0.01


class PoseNode(Follower):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        rig = rig_of(self.plan)
        if self.plan.arguments.pose == "camera":
            load_trackers(self.plan)  # Now, while silence is not yet held against this node.
        self._source: Source
        if rig is None or rig.emulated:
            self._source = SimulatedSource(self)
        elif self.plan.arguments.pose == "external":
            self._source = ExternalSource(self, rig)
        else:
            self._source = CameraSource(self, rig)
        self._connected, self._number = False, 0
        self._send = {topic: self.sender(topic, self.stream_out) for topic in messages.POSE_TOPICS}
        self._preview = Preview(self)
        # On a single core, a long search would shut out the recorder and the console's Stop.
        if not self.lockstep and len(os.sched_getaffinity(0)) > 1:
            priority.run_first(priority.POSE)

    def enter(self) -> None:
        # In lockstep a last frame of the trial before may be about until this one is prepared.
        # A fault while waiting is not acted on, so a failed `begin` is tried again for placing.
        phase, first = self.stage.phase, ("preparing",) if self.lockstep else ("waiting", "placing")
        if phase in first and self.stage.trial != self._number:
            self._source.begin(self.trial)
            self._number = self.stage.trial
        vision = self._source.vision
        if vision and phase == "placing":
            vision.forget()
        elif vision and phase == "preparing" and self.plan.arguments.record_frames:
            vision.start_recording()
        elif vision and phase == "ended":
            vision.stop_recording()

    def ready(self) -> bool:
        return self._connected

    def fail(self, error: EigendexError) -> None:
        if not self._connected:  # Such as an image in an unknown encoding.
            self.show_checks(Check("pose", False, str(error)))
            self._connected = True
        super().fail(error)

    def poll(self) -> float:
        if not self._connected and (checks := self._source.connect()) is not None:
            self.show_checks(*checks)
            self._connected = True
        if not (self._number and (answer := self._source.take())):
            return _POLL_S
        stamp_ns, estimate, joints = answer
        topic, data = messages.encode_sighting(stamp_ns, estimate.sample)
        self._send[topic](data)
        if estimate.state != self.status.values.get("state"):
            self.status.values["state"], self.status.warning = estimate.state, estimate.reason
            self.report()
        if self._source.vision:
            self._preview.show(self._source.vision, estimate, joints)
        return 0.0

    def leave(self, reason: str) -> None:
        self._source.close()
        if self._source.vision:
            self._source.vision.stop_recording()
