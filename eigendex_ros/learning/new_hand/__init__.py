"""From a hand's URDF to the files that train it, run it and score it."""
