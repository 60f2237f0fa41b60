"""The link to a camera host: a second machine that runs a rig's cameras and its pose node."""
