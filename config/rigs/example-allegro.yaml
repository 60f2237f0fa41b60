# The paper's cube set-up: a right Allegro hand, palm up, and a cube with markers.
# Copy this file and put your own measurements in it. Reference: docs/rigs.md.
robot: allegro

devices:
  hand:
    driver: allegro
    version: 4  # Or 5. It is checked against the hand before any torque.
    interface: socketcan  # Any python-can interface that two processes can open at once.
    channel: can0  # sudo ip link set can0 up type can bitrate 1000000 restart-ms 100
    torque_share: 0.5  # Of the maker's cap. Raise it to 1 once the first motions look right.
    # kp: 2.0  # N m/rad: one value or sixteen. `eigendex calibrate response` suggests changes.
    # kd: 0.1
    # joint_offsets: hand-offsets.yaml  # From `eigendex calibrate joints`.

# The pose of palm_link in a frame with z up: palm up, fingers 5.4 degrees down.
base: {rpy_deg: [0, 5.4, 0]}

cameras:
  - name: top
    driver: realsense
    depth: false  # The markers need none.
    # extrinsics: top-extrinsics.yaml  # From `eigendex calibrate extrinsics`.
# markers: cube/config.json  # Your AprilCube's layout. Required for pose:=camera.
