# A simulated lens. Measure your own: eigendex calibrate intrinsics
format_version: 1
serial: example  # A stream with another serial number, resolution or focal length is refused.
intrinsics:
  width: 640
  height: 480
  fx: 610  # In pixels. The centre of the top left pixel is (0, 0).
  fy: 608
  cx: 324
  cy: 236
  distortion: [-0.12, 0.05, 0.001, 0, 0]  # k1 k2 p1 p2 k3, as in OpenCV.
