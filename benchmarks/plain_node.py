"""The peer of `graph_latency`: eager torch in an rclpy timer, as most deployments are written.

`python -m benchmarks.plain_node {plain,prioritised,empty} TRIAL_ID`
"""

import os
import signal
import sys

import rclpy
import torch
from rclpy.duration import Duration
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState

from benchmarks.tool_network import ToolNetwork
from eigendex_ros.nodes.core import priority
from eigendex_ros.policy.contract import load_contract

_ACTION_SCALE_RAD = 0.01


def main(kind: str, trial_id: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))  # It has nothing to save.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node, network = rclpy.create_node("plain"), ToolNetwork()
    publisher = node.create_publisher(JointState, "joint_commands", 1)
    contract, observation = load_contract("eigendexplore-sharpa"), torch.zeros(140)
    start_rad = torch.tensor(contract.start_rad)

    def on_state(state: JointState) -> None:
        observation[: len(state.position)] = torch.tensor(state.position)

    def on_timer() -> None:
        late = Duration(nanoseconds=timer.timer_period_ns - timer.time_until_next_call())
        command = JointState(name=contract.joint_names)
        command.header.stamp = (node.get_clock().now() - late).to_msg()  # The tick's deadline.
        command.header.frame_id = trial_id
        action = 0 if kind == "empty" else network(observation)
        command.position = (start_rad + _ACTION_SCALE_RAD * action).tolist()
        publisher.publish(command)

    node.create_subscription(JointState, "joint_states", on_state, 1)
    timer = node.create_timer(1 / contract.rate_hz, on_timer)
    if kind == "prioritised":
        priority.run_first(priority.POLICY)
    rclpy.spin(node)


if __name__ == "__main__":
    main(*sys.argv[1:3])
