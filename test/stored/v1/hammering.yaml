# Pick up a hammer and strike a post. Boxes after DexToolBench's claw_hammer.
name: hammering
tool:
  name: hammer
  grasp_box_m: [0.10, 0.0225, 0.015]
  boxes:
    - {name: handle, center_m: [0.029, 0, 0], size_m: [0.162, 0.0225, 0.015], mass_kg: 0.019, rgb: [0.9, 0.7, 0.1]}
    - {name: head, center_m: [0.1265, 0.0045, 0], size_m: [0.033, 0.085, 0.028], mass_kg: 0.018, rgb: [0.2, 0.25, 0.35]}
fixtures:
  - {name: post, center_m: [-0.22, -0.74, 0.555], size_m: [0.03, 0.03, 0.09], rgb: [0.5, 0.5, 0.5]}
trajectory: hammering.json
