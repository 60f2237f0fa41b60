"""The peer of `graph_latency`: eager torch in an rclpy timer, as most deployments are written."""

import sys
from contextlib import suppress

import rclpy
import torch
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import JointState

from benchmarks.tool_network import ToolNetwork


def main(namespace: str, with_network: bool) -> None:
    rclpy.init()
    node, network = rclpy.create_node("plain", namespace=namespace), ToolNetwork()
    publisher = node.create_publisher(JointState, "plain_commands", 1)
    names, observation = [f"joint_{i}" for i in range(29)], torch.zeros(140)

    def on_state(state: JointState) -> None:
        observation[: len(state.position)] = torch.tensor(state.position)

    def on_timer() -> None:
        command = JointState(name=names)
        command.header.stamp = node.get_clock().now().to_msg()
        command.position = network(observation).tolist() if with_network else [0.0] * 29
        publisher.publish(command)

    node.create_subscription(JointState, "joint_states", on_state, 1)
    node.create_timer(1 / 60, on_timer)
    with suppress(ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2] == "network")
