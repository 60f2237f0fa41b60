"""Connects a device that speaks ROS, such as an iiwa behind lbr-stack, to its driver."""

import time
from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from eigendex_ros.hardware.device import Check
from eigendex_ros.hardware.devices.topics import TopicDevice
from eigendex_ros.hardware.factory import make_driver
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.hardware.settings import TopicSettings
from eigendex_ros.nodes.core.discovery import DISCOVERY_S, Patience
from eigendex_ros.nodes.core.foreign import ForeignTopic, age_of, foreign_name
from eigendex_ros.trials.log.messages import ns_of

COMMAND_CLASSES = {"float64_multi_array": Float64MultiArray, "joint_state": JointState}
_JOINT_STATE = "sensor_msgs/msg/JointState"
_COMMANDING_ACTIVE = 4  # FRI's session state.
_STAMP_AGE_SHARE = 0.3  # Of the age at which the guard gives up on a state.


class TopicLink:
    """Makes the device's `driver`, to be opened after `connect`. The node joined DDS at `joined_s`.

    `connect` and `checks` block, so call them off the spinning thread.
    """

    def __init__(
        self,
        node: Node,
        joined_s: float,
        rig: Rig,
        name: str,
        emulator_dir: Path | None = None,
        dry_run: bool = False,
    ) -> None:
        settings = rig.devices[name]
        self.driver = make_driver(rig, name, emulator_dir, dry_run, self._publish)
        assert isinstance(settings, TopicSettings) and isinstance(self.driver.device, TopicDevice)
        self._node, self._settings, self._device = node, settings, self.driver.device
        self._rehearsal, self._max_age_s = rig.emulated, _STAMP_AGE_SHARE * rig.limits.state_age_s
        self._joined_s, self._patience_s = joined_s, rig.input_age.fault_after_s
        topic = foreign_name(node, settings.command_topic, rig.emulated)
        self._commands = node.create_publisher(COMMAND_CLASSES[settings.command_type], topic, 1)
        self.state = self._subscribe(_JOINT_STATE, settings.state_topic, self._on_state)
        self._topics = [self.state]
        if settings.torque_topic and settings.torque_type == "lbr_state":
            kind = "lbr_fri_idl/msg/LBRState"
            self._topics.append(self._subscribe(kind, settings.torque_topic, self._on_lbr_state))
        elif settings.torque_topic:
            self._topics.append(
                self._subscribe(_JOINT_STATE, settings.torque_topic, self._on_torque)
            )

    def connect(self, abandoned: Callable[[], bool] = bool) -> None:
        """Waits for every topic, or until it is clear that one is missing."""
        patience = Patience(self._joined_s, self._patience_s)
        while patience.lasts(sum(topic.found for topic in self._topics)):
            if self._connected() or abandoned():
                break
            time.sleep(0.02)

    def checks(self) -> list[Check]:
        if not self._rehearsal:  # Until then, a rival may not have been found.
            time.sleep(max(self._joined_s + DISCOVERY_S - time.monotonic(), 0))
        name, listening = self._commands.topic_name, self._commands.get_subscription_count() > 0
        detail = "it has a subscriber" if listening else "nobody subscribes; start its controller"
        publishers = self._node.get_publishers_info_by_topic(name)
        rivals = {f"{each.node_namespace.rstrip('/')}/{each.node_name}" for each in publishers}
        if rivals := rivals - {self._node.get_fully_qualified_name()}:
            listening, detail = False, f"{min(rivals)} publishes commands there too; stop it"
        return [*(t.check(self._max_age_s) for t in self._topics), Check(name, listening, detail)]

    def _connected(self) -> bool:
        heard = self._device.heard and all(topic.heard for topic in self._topics)
        return heard and self._commands.get_subscription_count() > 0

    def _publish(self, names: tuple[str, ...], q_rad: np.ndarray) -> None:
        values = array("d", q_rad)
        if self._settings.command_type == "joint_state":
            message = JointState(name=names, position=values)
            message.header.stamp = self._node.get_clock().now().to_msg()
            self._commands.publish(message)
        else:
            self._commands.publish(Float64MultiArray(data=values))

    def _subscribe(self, type_name: str, topic: str, callback: Any) -> ForeignTopic:
        name = foreign_name(self._node, topic, self._rehearsal)
        return ForeignTopic(self._node, type_name, name, callback)

    def _on_state(self, message: JointState) -> None:
        stamp_ns = ns_of(message.header.stamp)
        age_s = age_of(self._node, message) or 0.0
        self._device.on_joint_state(
            message.name, message.position, message.velocity, stamp_ns, age_s
        )

    def _on_torque(self, message: JointState) -> None:
        self._device.on_external_torque(message.effort, message.name)

    def _on_lbr_state(self, message: Any) -> None:
        self._device.on_external_torque(message.external_torque)
        self._device.on_session(message.session_state == _COMMANDING_ACTIVE)
