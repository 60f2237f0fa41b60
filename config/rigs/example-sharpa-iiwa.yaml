# The paper's tool set-up: a KUKA iiwa14 with a left Sharpa Wave, in front of a table.
# Copy this file and put your own measurements in it. Reference: docs/rigs.md.
robot: iiwa14-sharpa

devices:
  arm:
    driver: iiwa  # lbr-stack, launched with model:=iiwa14 ctrl:=forward_position_controller.
    state_topic: /lbr/joint_states
    command_topic: /lbr/forward_position_controller/commands
    torque_topic: /lbr/state  # Needs lbr_fri_idl. With null, the arm must run with open_loop: false.
  hand:
    driver: sharpa
    sdk_path: /usr/lib/sharpa-wave-sdk/python  # Some installs use /opt/sharpa-wave-sdk/python.
    # serial: "..."  # Needed if the network has more than one left hand.
    speed_coeff: 0.3  # These three are SimToolReal's, and change how the fingers respond.
    current_coeff: 0.6
    interpolate: true

# Measure `base`, `table` and `keep_out` in any one frame with z up. Here it is the arm's base.
base: {position_m: [0, 0, 0], rpy_deg: [0, 0, 0]}
# The arm reaches along -y. The policies were trained with the top 0.53 m above the base.
table: {center_m: [0, -0.8, 0.38], size_m: [0.475, 0.4, 0.3]}
# The hand's base in iiwa14_link_7, whose flange face is at z = 0.045.
mount: {position_m: [0, 0, 0.095], rpy_deg: [0, 0, -75]}
keep_out:
  - {name: floor, center_m: [0, 0, -0.05], size_m: [4, 4, 0.1]}
  - {name: camera stand, center_m: [-0.3, -1.5, 0.6], size_m: [0.3, 0.3, 1.2]}

limits:
  arm_speed_rad_s: 0.5  # The shipped contracts ask for at most 0.15.
  arm_torque_nm: [40, 40, 30, 30, 15, 15, 8]  # External. Enter the hand's mass on the pendant.

cameras:
  - name: front
    driver: realsense
    # extrinsics: front-extrinsics.yaml  # From `eigendex calibrate extrinsics`.

# For pose:=external, such as FoundationPose on another machine:
# external_pose: {topic: /object_pose, frame: robot, latency_s: 0.05}
# camera_host: 192.168.1.20  # Run `eigendex camera-host THIS_HOST` there: docs/two-hosts.md.
