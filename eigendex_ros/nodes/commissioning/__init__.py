"""Checking and measuring a rig outside a run: `doctor` and `calibrate`."""
