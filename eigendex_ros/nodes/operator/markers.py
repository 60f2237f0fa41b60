"""The robot, the scene, the object and its goal as RViz markers, in the `robot` frame."""

import time
from collections.abc import Sequence

import numpy as np
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from eigendex_ros.geometry import compose
from eigendex_ros.robot import Kinematics, load_robot
from eigendex_ros.samples import JointSample
from eigendex_ros.sim.drawing import robot_parts
from eigendex_ros.trials.log.messages import ROBOT_FRAME
from eigendex_ros.trials.planning.plan import Trial

_EVERY_S = 0.1
_SHAPES = {"box": Marker.CUBE, "cylinder": Marker.CYLINDER, "sphere": Marker.SPHERE}
_ORIGIN = np.array([0.0, 0, 0, 0, 0, 0, 1])
_GOAL_RGBA = (0.1, 0.8, 0.2, 0.35)


class Markers:
    """Costs nothing while nobody subscribes."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(MarkerArray, "markers", 1)
        self._next_s = 0.0
        self._trial_id = ""

    def show(
        self, trial: Trial, joints: JointSample, object_pose: np.ndarray, goal_pose: np.ndarray
    ) -> None:
        if time.monotonic() < self._next_s:
            return
        self._next_s = time.monotonic() + _EVERY_S
        if not self._publisher.get_subscription_count():
            return
        if trial.id != self._trial_id:
            self._build(trial, joints.names)
        links = self._kinematics.link_poses(joints.q_rad[None])[0]
        parents = np.vstack([links, _ORIGIN, object_pose, goal_pose])
        poses = compose(parents[self._parents], self._offsets).tolist()
        for marker, pose in zip(self._message.markers[1:], poses, strict=True):
            p, q = marker.pose.position, marker.pose.orientation
            p.x, p.y, p.z, q.x, q.y, q.z, q.w = pose
        self._publisher.publish(self._message)

    def _build(self, trial: Trial, joint_names: tuple[str, ...]) -> None:
        robot, task = load_robot(trial.task.robot), trial.task
        self._trial_id, self._kinematics = trial.id, Kinematics(robot, joint_names)
        rows = [
            (p.link, p.pose, _marker("robot", p.shape, p.size_m, (*p.rgb, 1)))
            for p in robot_parts(robot)
        ]
        groups = {"scene": task.furniture, "object": task.body.boxes, "goal": task.body.boxes}
        for parent, (group, boxes) in enumerate(groups.items(), len(robot.link_names)):
            for box in boxes:
                rgba = _GOAL_RGBA if group == "goal" else (*box.rgb, 1)
                offset = np.array([*box.center_m, 0, 0, 0, 1])
                rows.append((parent, offset, _marker(group, "box", box.size_m, rgba)))
        parents, offsets, markers = zip(*rows, strict=True)
        for index, marker in enumerate(markers):
            marker.id = index
        self._parents, self._offsets = list(parents), np.array(offsets)
        self._message = MarkerArray(markers=[Marker(action=Marker.DELETEALL), *markers])


def _marker(
    group: str, shape: str, size_m: Sequence[float] | np.ndarray, rgba: Sequence[float]
) -> Marker:
    marker = Marker(ns=group, type=_SHAPES[shape])
    marker.header.frame_id = ROBOT_FRAME
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, size_m)
    marker.color.r, marker.color.g, marker.color.b, marker.color.a = map(float, rgba)
    return marker
