"""Trials in simulation without ROS."""
