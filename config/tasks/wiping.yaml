# Pick up an eraser and wipe a board. Boxes after DexToolBench's handle_eraser.
name: wiping
tool:
  name: eraser
  grasp_box_m: [0.09, 0.032, 0.01]
  # A camera cannot tell its ends apart: they differ by 2 mm.
  symmetries: [{axis: [0, 0, 1], order: 2, through_m: [-0.003, 0, 0]}]
  boxes:
    - {name: handle, size_m: [0.106, 0.032, 0.01], mass_kg: 0.010, rgb: [0.15, 0.35, 0.8]}
    - {name: rear post, center_m: [-0.067, 0, -0.019], size_m: [0.028, 0.032, 0.032], mass_kg: 0.005, rgb: [0.15, 0.35, 0.8]}
    - {name: front post, center_m: [0.065, 0, -0.019], size_m: [0.024, 0.032, 0.032], mass_kg: 0.005, rgb: [0.15, 0.35, 0.8]}
    - {name: pad, center_m: [-0.003, 0, -0.0555], size_m: [0.17, 0.066, 0.041], mass_kg: 0.107, rgb: [0.15, 0.15, 0.2]}
fixtures:
  - {name: board, center_m: [0.335, -0.8, 0.73], size_m: [0.02, 0.4, 0.4], rgb: [1, 1, 1]}
trajectory: wiping.json
