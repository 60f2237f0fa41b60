"""Cameras, the trackers that turn their frames into an object pose, and calibration."""
