# The paper's cube policies (Joint-Space and EigenDEXplore deploy alike), in the palm_link frame.
# Figures from DeXtreme and the EigenDEXplore release.
name: eigendexplore-allegro
task: cube
robot: allegro
rate_hz: 30
activation: elu
joints:
  index_joint_0: {lower_rad: -0.47, upper_rad: 0.47, kp: 2, kd: 0.1}
  index_joint_1: {lower_rad: -0.196, upper_rad: 1.61, default_rad: 0.4, kp: 2, kd: 0.1}
  index_joint_2: {lower_rad: -0.174, upper_rad: 1.709, default_rad: 0.4, kp: 2, kd: 0.1}
  index_joint_3: {lower_rad: -0.227, upper_rad: 1.618, default_rad: 0.4, kp: 2, kd: 0.1}
  middle_joint_0: {lower_rad: -0.47, upper_rad: 0.47, kp: 2, kd: 0.1}
  middle_joint_1: {lower_rad: -0.196, upper_rad: 1.61, default_rad: 0.4, kp: 2, kd: 0.1}
  middle_joint_2: {lower_rad: -0.174, upper_rad: 1.709, default_rad: 0.4, kp: 2, kd: 0.1}
  middle_joint_3: {lower_rad: -0.227, upper_rad: 1.618, default_rad: 0.4, kp: 2, kd: 0.1}
  ring_joint_0: {lower_rad: -0.47, upper_rad: 0.47, kp: 2, kd: 0.1}
  ring_joint_1: {lower_rad: -0.196, upper_rad: 1.61, default_rad: 0.4, kp: 2, kd: 0.1}
  ring_joint_2: {lower_rad: -0.174, upper_rad: 1.709, default_rad: 0.4, kp: 2, kd: 0.1}
  ring_joint_3: {lower_rad: -0.227, upper_rad: 1.618, default_rad: 0.4, kp: 2, kd: 0.1}
  thumb_joint_0: {lower_rad: 0.263, upper_rad: 1.396, default_rad: 0.8, kp: 2, kd: 0.1}
  thumb_joint_1: {lower_rad: -0.105, upper_rad: 1.163, default_rad: 0.4, kp: 2, kd: 0.1}
  thumb_joint_2: {lower_rad: -0.189, upper_rad: 1.644, default_rad: 0.4, kp: 2, kd: 0.1}
  thumb_joint_3: {lower_rad: -0.162, upper_rad: 1.719, default_rad: 0.4, kp: 2, kd: 0.1}
observation:
  clip: 50
  terms:
    - term: joint_position_normalized
    - term: object_position
    - term: object_orientation
    - {term: fixed_goal_position, position_m: [0.066592, 0.008776, 0.013628]}
    - term: goal_orientation
    - term: orientation_error
    - term: previous_action
action:
  groups:
    # Training anneals the smoothing from 0.2 towards 0.15; the paper's hardware value is unpublished.
    hand: {joints: ["*"], mode: absolute, smoothing: 0.2}
