"""The first camera's picture with the estimate drawn on it, for the console and RViz."""

import time

import cv2
import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage

from eigendex_ros.geometry import pose_to_matrix
from eigendex_ros.nodes.core import qos
from eigendex_ros.perception.estimator import Estimate
from eigendex_ros.perception.overlay import Overlay
from eigendex_ros.robot import Kinematics, load_robot
from eigendex_ros.samples import JointSample
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.steps.vision import Vision

_EVERY_S = 0.15
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 70)


class Preview:
    """Costs nothing while nobody subscribes."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(CompressedImage, messages.PREVIEW.name, qos.NEWEST)
        self._next_s = 0.0
        self._vision: Vision | None = None

    def show(self, vision: Vision, estimate: Estimate, joints: JointSample | None) -> None:
        camera = vision.cameras[0]
        frame = next((frame for frame in vision.frames if frame.camera == camera.name), None)
        if not frame or time.monotonic() < self._next_s:
            return
        self._next_s = time.monotonic() + _EVERY_S
        if not self._publisher.get_subscription_count():
            return
        if vision is not self._vision:
            self._vision, self._overlay = (
                vision,
                Overlay(camera.intrinsics, vision.trial.task.body.surface()),
            )

        T_camera_object = None
        if estimate.sample and joints:
            robot = load_robot(vision.trial.task.robot)
            links = Kinematics(robot, joints.names).link_poses(joints.q_rad[None])[0]
            mount = links[robot.link_index(camera.link) if camera.link else 0]
            T_robot_camera = pose_to_matrix(mount) @ camera.T_mount_camera
            T_camera_object = np.linalg.solve(T_robot_camera, pose_to_matrix(estimate.sample.pose))
        rgb = self._overlay(frame, estimate.state, T_camera_object)
        jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), _JPEG)[1].ravel()
        header = messages.header(frame.stamp_ns, camera.name)
        self._publisher.publish(messages.PREVIEW.encode(header=header, format="jpeg", data=jpeg))
