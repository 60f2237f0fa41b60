# The paper's tool set-up behind the real drivers, with MuJoCo in place of the arm and hand.
robot: iiwa14-sharpa
emulated: true
devices:
  # lbr-stack's own message type may not be installed, so torque comes as a JointState's effort.
  arm: {driver: iiwa, torque_topic: /lbr/external_torque, torque_type: joint_state}
  hand: {driver: sharpa}
base: {}
table: {center_m: [0, -0.8, 0.38], size_m: [0.475, 0.4, 0.3]}
mount: {position_m: [0, 0, 0.095], rpy_deg: [0, 0, -75]}
limits: {state_age_s: 0.3}  # The emulator shares this machine, and may be kept waiting.
