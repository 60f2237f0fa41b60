"""Rig files, the guard, and the drivers of real hands and arms. Nothing here needs ROS."""
