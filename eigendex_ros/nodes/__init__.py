"""The ROS 2 graph."""
