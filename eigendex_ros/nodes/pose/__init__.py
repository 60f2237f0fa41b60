"""The pose node, and the cameras and trackers that feed it."""
