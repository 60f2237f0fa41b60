"""Trials back to back on the emulated Sharpa and iiwa, with camera, recorder and console."""
