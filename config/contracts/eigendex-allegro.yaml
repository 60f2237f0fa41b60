# The shipped cube policy. It needs joint angles and a tracked cube pose, and no velocities.
extends: eigendexplore-allegro
name: eigendex-allegro
rate_hz: 15
observation:
  terms:
    # Three ticks reach back to the moment at which a late pose was captured.
    - {term: joint_position_normalized, history: 3}
    - {term: joint_tracking_error, scale: 5}
    - {term: object_position, origin_m: [0.0566, 0.0088, 0.0336], scale: 50, history: 2}
    - {term: object_turn, scale: 10}
    - {term: cube_symmetry, scale: 3}
    - term: turn_to_goal
action:
  groups:
    hand: {smoothing: 0.6}
