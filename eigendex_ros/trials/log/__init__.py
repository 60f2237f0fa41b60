"""Trial logs: one MCAP file a trial, in the ROS 2 profile."""
