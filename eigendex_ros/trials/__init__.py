"""Tasks, referees, logs and scores. Nothing here needs ROS."""
