# Policies and logs carry this hand, and a policy fits only the very hand that it was made with.
format_version: 1
name: my_hand
links:
- name: mount
  quat_xyzw: [0.709794684, 0.107274974, 0.688374717, 0.104037663]
- name: palm
  position_m: [0.0, 0.01, 0.02]
  quat_xyzw: [0.0, 0.0, 0.149438132, 0.988771078]
  parent: mount
  shapes:
  - position_m: [0.0, 0.0, 0.045]
    kind: box
    size_m: [0.02, 0.08, 0.09]
- name: ring_1
  position_m: [0.0, -0.026, 0.09]
  parent: palm
  joint:
    name: ring_1_joint
    axis: [0.0, 1.0, 0.0]
    lower_rad: -0.1
    upper_rad: 1.2
    speed_rad_s: 6.0
    torque_nm: 0.6
    kp: 2.4
    kd: 0.12
  shapes:
  - position_m: [0.0, 0.0, 0.025]
    kind: box
    size_m: [0.016, 0.018, 0.04]
- name: ring_2
  position_m: [0.0, 0.0, 0.047]
  parent: ring_1
  mimic:
    name: ring_2_joint
    axis: [0.0, 1.0, 0.0]
    leader: ring_1_joint
    multiplier: 0.8
    offset_rad: 0.1
  shapes:
  - position_m: [0.0, 0.0, 0.02]
    kind: cylinder
    size_m: [0.016, 0.016, 0.04]
- name: ring_tip
  position_m: [0.0, 0.0, 0.04]
  parent: ring_2
- name: thumb_1
  position_m: [0.004, 0.045, 0.025]
  quat_xyzw: [-0.434965534, 0.0, 0.0, 0.900447102]
  parent: palm
  joint:
    name: thumb_1_joint
    axis: [0.0, 1.0, 0.0]
    lower_rad: -0.1
    upper_rad: 1.3
    speed_rad_s: 6.0
    torque_nm: 0.6
    kp: 2.4
    kd: 0.12
  shapes:
  - position_m: [0.0, 0.0, 0.025]
    kind: box
    size_m: [0.016, 0.018, 0.04]
- name: thumb_2
  position_m: [0.0, 0.0, 0.047]
  parent: thumb_1
  joint:
    name: thumb_2_joint
    axis: [0.0, 1.0, 0.0]
    lower_rad: -0.1
    upper_rad: 1.6
    speed_rad_s: 6.0
    torque_nm: 0.6
    kp: 2.4
    kd: 0.12
  shapes:
  - position_m: [0.0, 0.0, 0.02]
    kind: cylinder
    size_m: [0.016, 0.016, 0.04]
- name: thumb_tip
  position_m: [0.0, 0.0, 0.04]
  parent: thumb_2
- name: index_1
  position_m: [0.0, 0.026, 0.09]
  parent: palm
  joint:
    name: index_1_joint
    axis: [0.0, 1.0, 0.0]
    lower_rad: -0.1
    upper_rad: 1.4
    speed_rad_s: 6.0
    torque_nm: 0.6
    kp: 2.4
    kd: 0.12
  shapes:
  - position_m: [0.0, 0.0, 0.025]
    kind: box
    size_m: [0.016, 0.018, 0.04]
- name: index_2
  position_m: [0.0, 0.0, 0.047]
  parent: index_1
  mimic:
    name: index_2_joint
    axis: [0.0, 1.0, 0.0]
    leader: index_1_joint
    multiplier: 0.8
    offset_rad: 0.1
  shapes:
  - position_m: [0.0, 0.0, 0.02]
    kind: cylinder
    size_m: [0.016, 0.016, 0.04]
- name: index_tip
  position_m: [0.0, 0.0, 0.04]
  parent: index_2
- name: middle_1
  position_m: [0.0, 0.0, 0.092]
  parent: palm
  joint:
    name: middle_1_joint
    axis: [0.0, 1.0, 0.0]
    lower_rad: -0.1
    upper_rad: 1.5
    speed_rad_s: 6.0
    torque_nm: 0.6
    kp: 2.4
    kd: 0.12
  shapes:
  - position_m: [0.0, 0.0, 0.025]
    kind: box
    size_m: [0.016, 0.018, 0.04]
- name: middle_2
  position_m: [0.0, 0.0, 0.047]
  parent: middle_1
  joint:
    name: middle_2_joint
    axis: [0.0, 1.0, 0.0]
    lower_rad: -0.1
    upper_rad: 1.6
    speed_rad_s: 6.0
    torque_nm: 0.6
    kp: 2.4
    kd: 0.12
  shapes:
  - position_m: [0.0, 0.0, 0.02]
    kind: cylinder
    size_m: [0.016, 0.016, 0.04]
- name: middle_tip
  position_m: [0.0, 0.0, 0.04]
  parent: middle_2
