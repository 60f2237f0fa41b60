# A right LEAP hand on MuJoCo Playground's sloping mount, and a cube with markers.
# Copy this file and put your own measurements in it. Reference: docs/rigs.md.
robot: leap

devices:
  hand:
    driver: leap
    port: /dev/ttyUSB0  # A name under /dev/serial/by-id survives replugging.
    current_ma: 350  # For the Lite hand. The full hand takes 550.
    p_gain: 600  # The maker's. `eigendex calibrate response` suggests changes.
    d_gain: 200
    # offsets_rad: {if_pip: 1.5708}  # Reported minus true, here for a horn a quarter turn off.

# The mount's frame is level; the palm's 20 degree slope is part of the robot model.
base: {rpy_deg: [0, 0, 0]}

cameras:
  - name: top
    driver: realsense
    depth: false  # The markers need none.
    # extrinsics: top-extrinsics.yaml  # From `eigendex calibrate extrinsics`.
# markers: cube/config.json  # Your AprilCube's layout. Required for pose:=camera.
