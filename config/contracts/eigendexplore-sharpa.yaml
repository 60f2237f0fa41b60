# The paper's tool policies (Joint-Space and EigenDEXplore deploy alike), with Sharpa's full hand limits.
# Figures from SimToolReal and the EigenDEXplore release.
name: eigendexplore-sharpa
task: tool
robot: iiwa14-sharpa
rate_hz: 60
activation: elu
robot_origin_m: [0, 0.8, 0]
palm: {link: iiwa14_link_7, point_m: [0, -0.02, 0.16]}
joints:
  iiwa14_joint_1: {lower_rad: -2.9671, upper_rad: 2.9671, default_rad: -1.571, kp: 600, kd: 27.03}
  iiwa14_joint_2: {lower_rad: -2.0944, upper_rad: 2.0944, default_rad: 1.396467, kp: 600, kd: 27.03}
  iiwa14_joint_3: {lower_rad: -2.9671, upper_rad: 2.9671, kp: 500, kd: 24.67}
  iiwa14_joint_4: {lower_rad: -2.0944, upper_rad: 2.0944, default_rad: 1.550533, kp: 400, kd: 22.07}
  iiwa14_joint_5: {lower_rad: -2.9671, upper_rad: 2.9671, kp: 200, kd: 9.753}
  iiwa14_joint_6: {lower_rad: -2.0944, upper_rad: 2.0944, default_rad: 1.485, kp: 200, kd: 9.148}
  iiwa14_joint_7: {lower_rad: -3.0543, upper_rad: 3.0543, default_rad: 1.308, kp: 200, kd: 9.148}
  left_1_thumb_CMC_FE: {lower_rad: -0.1745, upper_rad: 1.9199, kp: 6.95, kd: 0.2868}
  left_thumb_CMC_AA: {lower_rad: -0.3491, upper_rad: 0.3491, kp: 13.2, kd: 0.4085}
  left_thumb_MCP_FE: {lower_rad: -0.5236, upper_rad: 1.3963, kp: 4.76, kd: 0.2039}
  left_thumb_MCP_AA: {lower_rad: -0.3491, upper_rad: 0.3491, kp: 6.62, kd: 0.2404}
  left_thumb_IP: {lower_rad: 0, upper_rad: 1.7453, kp: 0.9, kd: 0.04191}
  left_2_index_MCP_FE: {lower_rad: -0.1745, upper_rad: 1.5708, kp: 4.76, kd: 0.2086}
  left_index_MCP_AA: {lower_rad: -0.3491, upper_rad: 0.3491, kp: 6.62, kd: 0.246}
  left_index_PIP: {lower_rad: 0, upper_rad: 1.7453, kp: 0.9, kd: 0.04243}
  left_index_DIP: {lower_rad: 0, upper_rad: 1.3963, kp: 0.9, kd: 0.03504}
  left_3_middle_MCP_FE: {lower_rad: -0.1745, upper_rad: 1.5708, kp: 4.76, kd: 0.2086}
  left_middle_MCP_AA: {lower_rad: -0.3491, upper_rad: 0.3491, kp: 6.62, kd: 0.246}
  left_middle_PIP: {lower_rad: 0, upper_rad: 1.7453, kp: 0.9, kd: 0.04243}
  left_middle_DIP: {lower_rad: 0, upper_rad: 1.3963, kp: 0.9, kd: 0.03504}
  left_4_ring_MCP_FE: {lower_rad: -0.1745, upper_rad: 1.5708, kp: 4.76, kd: 0.2086}
  left_ring_MCP_AA: {lower_rad: -0.3491, upper_rad: 0.3491, kp: 6.62, kd: 0.246}
  left_ring_PIP: {lower_rad: 0, upper_rad: 1.7453, kp: 0.9, kd: 0.04243}
  left_ring_DIP: {lower_rad: 0, upper_rad: 1.3963, kp: 0.9, kd: 0.03504}
  left_5_pinky_CMC: {lower_rad: 0, upper_rad: 0.2618, kp: 1.38, kd: 0.02782}
  left_pinky_MCP_FE: {lower_rad: -0.1745, upper_rad: 1.5708, kp: 4.76, kd: 0.2086}
  left_pinky_MCP_AA: {lower_rad: -0.3491, upper_rad: 0.3491, kp: 6.62, kd: 0.246}
  left_pinky_PIP: {lower_rad: 0, upper_rad: 1.7453, kp: 0.9, kd: 0.04243}
  left_pinky_DIP: {lower_rad: 0, upper_rad: 1.3963, kp: 0.9, kd: 0.03504}
observation:
  clip: 10
  terms:
    - term: joint_position_normalized
    - term: joint_velocity
    - term: previous_targets
    - term: palm_position
    - term: palm_orientation
    - term: object_orientation
    - term: fingertips_from_palm
      links: [left_index_DP, left_middle_DP, left_ring_DP, left_thumb_DP, left_pinky_DP]
      point_m: [0.02, 0.002, 0]
    - term: keypoints_from_palm
    - term: keypoints_from_goal
    - {term: grasp_box, scale: 25}
action:
  groups:
    # 1.5 rad/s at 60 Hz, and 10 degrees clear of the arm's limits.
    arm: {joints: ["iiwa14_*"], mode: delta, scale_rad: 0.025, smoothing: 0.1, margin_rad: 0.17453293}
    hand: {joints: ["left_*"], mode: absolute, smoothing: 0.1}
