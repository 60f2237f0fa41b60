# Made-up offsets of one hand. Measure your own: eigendex calibrate joints
format_version: 1
robot: allegro
serial: example
offsets_rad:  # The reported angle minus the true one. A joint that is not listed has none.
  thumb_joint_0: -0.3
  thumb_joint_1: 1.5
