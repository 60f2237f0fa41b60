"""Simulated RGB-D cameras, drawn without OpenGL."""

from eigendex_ros.sim.camera.cameras import SimCameras
from eigendex_ros.sim.camera.placement import default_cameras, look_at

__all__ = ["SimCameras", "default_cameras", "look_at"]
