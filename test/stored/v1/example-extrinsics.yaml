# A fixed camera, solved from example-set.yaml. Measure your own: eigendex calibrate extrinsics
format_version: 1
# A stream with another serial number, resolution or focal length is refused, as is another robot.
serial: example
intrinsics: {width: 640, height: 480, fx: 610, fy: 608, cx: 324, cy: 236, distortion: [-0.12, 0.05, 0.001, 0, 0]}
robot: iiwa14-sharpa
# Maps points of the optical frame (z forward) into the robot frame, in metres.
# A camera on the arm has T_flange_camera instead, and a `link`.
T_base_camera:
  - [0.999999, 0.000926, -0.000829, 0.011361]
  - [0.001173, -0.482311, 0.875999, -1.211499]
  - [0.000411, -0.876, -0.482311, 0.725331]
  - [0.0, 0.0, 0.0, 1.0]
quality: {samples: 10, residual_m: 0.0006, residual_rad: 0.0026, std_m: 0.0013, std_rad: 0.0019}
