"""The MuJoCo stand-in for a robot, its scene and its sensors."""
