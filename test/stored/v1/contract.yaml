# MuJoCo Playground's LeapCubeReorient policy, in the frame of the hand's mount.
name: playground-leap
task: cube
robot: leap
rate_hz: 20
activation: elu
joints:
  if_mcp: {lower_rad: -0.314, upper_rad: 2.23, default_rad: 0.8, kp: 3, kd: 0.2}
  if_rot: {lower_rad: -1.047, upper_rad: 1.047, kp: 3, kd: 0.2}
  if_pip: {lower_rad: -0.506, upper_rad: 1.885, default_rad: 0.8, kp: 3, kd: 0.2}
  if_dip: {lower_rad: -0.366, upper_rad: 2.042, default_rad: 0.8, kp: 3, kd: 0.2}
  mf_mcp: {lower_rad: -0.314, upper_rad: 2.23, default_rad: 0.8, kp: 3, kd: 0.2}
  mf_rot: {lower_rad: -1.047, upper_rad: 1.047, kp: 3, kd: 0.2}
  mf_pip: {lower_rad: -0.506, upper_rad: 1.885, default_rad: 0.8, kp: 3, kd: 0.2}
  mf_dip: {lower_rad: -0.366, upper_rad: 2.042, default_rad: 0.8, kp: 3, kd: 0.2}
  rf_mcp: {lower_rad: -0.314, upper_rad: 2.23, default_rad: 0.8, kp: 3, kd: 0.2}
  rf_rot: {lower_rad: -1.047, upper_rad: 1.047, kp: 3, kd: 0.2}
  rf_pip: {lower_rad: -0.506, upper_rad: 1.885, default_rad: 0.8, kp: 3, kd: 0.2}
  rf_dip: {lower_rad: -0.366, upper_rad: 2.042, default_rad: 0.8, kp: 3, kd: 0.2}
  th_cmc: {lower_rad: -0.349, upper_rad: 2.094, default_rad: 0.8, kp: 3, kd: 0.2}
  th_axl: {lower_rad: -0.349, upper_rad: 2.094, default_rad: 0.8, kp: 3, kd: 0.2}
  th_mcp: {lower_rad: -0.47, upper_rad: 2.443, default_rad: 0.8, kp: 3, kd: 0.2}
  th_ipl: {lower_rad: -1.34, upper_rad: 1.88, kp: 3, kd: 0.2}
observation:
  terms:
    - term: joint_position
    - term: joint_tracking_error
    - {term: object_position, origin_m: [0.11, 0, 0.03], scale: -1}  # The grasp point minus the cube.
    - {term: rotation_error_rows, rows: [1, 2]}
    - term: previous_action
action:
  groups:
    hand: {joints: ["*"], mode: delta, scale_rad: 0.5}
