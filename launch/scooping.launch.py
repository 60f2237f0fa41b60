"""Trials of the scooping task."""

from eigendex_ros.nodes.ros_launch import launch_description


def generate_launch_description():
    return launch_description(__file__, "tool_task", task="scooping")
