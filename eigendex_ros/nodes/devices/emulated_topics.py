"""The topics of emulated devices that speak ROS."""

import math
from array import array
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import JointState

from eigendex_ros.emulators.host import EmulatorHost
from eigendex_ros.emulators.lbr import LbrEmulator, LbrState
from eigendex_ros.errors import InputError
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.hardware.settings import TopicSettings
from eigendex_ros.nodes.core.foreign import foreign_name
from eigendex_ros.nodes.devices.topic_link import COMMAND_CLASSES


def serve_topics(node: Node, rig: Rig, host: EmulatorHost) -> None:
    """Every topic is under the node's namespace, out of any real robot's hearing."""
    for name, settings in rig.devices.items():
        if isinstance(settings, TopicSettings):
            _serve(node, settings, host.devices[name])


def _serve(node: Node, settings: TopicSettings, device: LbrEmulator) -> None:
    if settings.torque_topic and settings.torque_type != "joint_state":
        raise InputError("an emulated arm reports torque only with torque_type: joint_state")
    topic = partial(foreign_name, node, rehearsal=True)
    states = node.create_publisher(JointState, topic(settings.state_topic), 1)
    torques = settings.torque_topic and node.create_publisher(
        JointState, topic(settings.torque_topic), 1
    )

    def on_state(state: LbrState) -> None:
        message = JointState(name=state.names)
        message.header.stamp = node.get_clock().now().to_msg()
        message.position, message.velocity = array("d", state.position), array("d", state.velocity)
        message.effort = array("d", state.external_torque_nm)
        states.publish(message)
        if torques:
            torques.publish(message)

    def on_command(message: Any) -> None:
        if not isinstance(message, JointState):
            device.command(message.data)
        else:  # By name, as a real driver does. A joint that it lacks spoils the command.
            named = dict(zip(message.name, message.position, strict=False))
            device.command([named.get(name, math.nan) for name in settings.joints.values()])

    device.on_state = on_state
    kind = COMMAND_CLASSES[settings.command_type]
    node.create_subscription(kind, topic(settings.command_topic), on_command, 1)
