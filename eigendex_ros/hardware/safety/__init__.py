"""The guard, and what it knows: limits, obstacles, believable states and homing paths."""
