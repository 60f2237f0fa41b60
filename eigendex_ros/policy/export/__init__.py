"""Turns a checkpoint or a foreign ONNX file into a self-describing policy."""

from eigendex_ros.policy.export.exporter import export_policy

__all__ = ["export_policy"]
