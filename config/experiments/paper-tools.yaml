# The tool trials of EigenDEXplore (Gupta et al., arXiv 2610.07681): 4 tasks x 10 for each policy.
# The hashes are of DexToolBench's files in github.com/tylerlum/simtoolreal at commit 6809a97.
format_version: 1
policies:
  joint_space: joint_space.onnx
  eigendexplore: eigendexplore.onnx
dextoolbench: simtoolreal  # Your copy of that repository.
trials: 10
order: by_task
rules:
  tolerance_m: 0.03
  success_steps: 1
  stuck_s: 60
  time_limit_s: 300
test: t
outcomes: {operator_stop: count, fault: count, incomplete: repeat}
tasks:
  - task: hammering
    dextoolbench:
      trajectory: {file: swing_down.json, sha256: "2e111660e6de31d27c31590b2e1db436486a061646eedc010b8310a494af8550"}
      mesh: {file: claw_hammer.obj, sha256: "00ecabe6941b0fec41d74f5614246bae02098a3a7d8b8d1688468afb4c2ec31e"}
      grasp_box_m: [0.10, 0.0225, 0.015]
  - task: wiping
    dextoolbench:
      trajectory: {file: wipe_smile.json, sha256: "2cbb84c33ad47ef738b875c53501a113f4a20997a1d1860c7a986e1a8aa627ae"}
      mesh: {file: handle_eraser.obj, sha256: "feccffc0e7bf2b6145b5aae6769dbdccdb7a1f754872e3848a1ab02e04ce036f"}
      grasp_box_m: [0.09, 0.032, 0.01]
  - task: scooping
    dextoolbench:
      trajectory: {file: serve_plate.json, sha256: "35e1ddbad51e735151ad636bf8dfebe4d94723735031bcffa4c8f1f71a41aefb"}
      mesh: {file: spoon_spatula.obj, sha256: "2ff16d0929d1c6a002cbf4f42f2992482367b0368fe410c3d5f9717c49180ba5"}
      grasp_box_m: [0.12, 0.02, 0.02]
  - task: brushing
    dextoolbench:
      trajectory: {file: sweep_forward.json, sha256: "dc95e07b40f382b32027bf8d462ae9661e5797eed6342104e9564e6b2b5c9eed"}
      mesh: {file: red_brush.obj, sha256: "51646c8450d2cc3b4066b2309e258b01288ebd69699cdfdb424a4545ef53bfce"}
      grasp_box_m: [0.10, 0.02, 0.015]
unconfirmed:
  tolerance_m: The paper gives none for hardware. 0.03 m is the default of SimToolReal's goal node.
  success_steps: The paper gives none. 1 fits its published times between waypoints.
  stuck_s, time_limit_s: The paper gives no stopping rule. Its complete trials took 15 to 62 s.
  trajectories: Inferred from the waypoint counts. Two brushing files have 38; timings favour sweep_forward.
  design: The paper does not say that its trials were blinded, shuffled or matched.
