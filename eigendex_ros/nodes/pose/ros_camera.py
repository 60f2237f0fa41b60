"""A camera behind image topics."""

from typing import Any

from rclpy.node import Node

from eigendex_ros.nodes.core.foreign import ForeignTopic, foreign_name
from eigendex_ros.perception import images
from eigendex_ros.perception.camera import CameraSettings, Frame, Intrinsics
from eigendex_ros.perception.history import FramePairer
from eigendex_ros.trials.log.messages import ns_of

_IMAGE, _INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"


class RosCamera:
    """Fed by the node's spinning. The newest frame wins."""

    serial = None

    def __init__(self, node: Node, settings: CameraSettings) -> None:
        self.intrinsics: Intrinsics | None = None
        self._settings, self._pairer = settings, FramePairer(settings.name, settings.depth)
        wanted = [
            (_INFO, settings.info_topic, self._on_info),
            (_IMAGE, settings.color_topic, self._on_color),
        ]
        if settings.depth:
            wanted.append((_IMAGE, settings.depth_topic, self._on_depth))
        self.topics = [
            ForeignTopic(node, kind, foreign_name(node, topic, rehearsal=False), callback)
            for kind, topic, callback in wanted
        ]

    def take(self) -> Frame | None:
        return self._pairer.take()

    def close(self) -> None:
        pass

    def _on_info(self, info: Any) -> None:
        self.intrinsics = self.intrinsics or images.intrinsics_from_info(
            info, self._settings.is_rectified
        )

    def _on_color(self, image: Any) -> None:
        self._pairer.add_color(ns_of(image.header.stamp), images.decode_color(image))

    def _on_depth(self, image: Any) -> None:
        self._pairer.add_depth(ns_of(image.header.stamp), images.decode_depth(image))
