# The shipped cube policy. It needs joint angles and a tracked cube pose, and no velocities.
extends: eigendexplore-allegro
name: eigendex-allegro
rate_hz: 15
observation:
  terms:
    - term: joint_position_normalized
    - {term: joint_change, scale: 10}
    - {term: joint_tracking_error, scale: 5}
    - {term: object_position, origin_m: [0.0566, 0.0088, 0.0336], scale: 50}
    - {term: object_shift, scale: 200}
    - {term: object_turn, scale: 10}
    - {term: cube_symmetry, scale: 3}
    - term: turn_to_goal
action:
  groups:
    hand: {smoothing: 0.6}
