# Pick up a spatula, scoop and serve. Boxes after DexToolBench's spoon_spatula.
name: scooping
tool:
  name: spatula
  grasp_box_m: [0.12, 0.02, 0.02]
  boxes:
    - {name: handle, center_m: [0.0525, 0, 0], size_m: [0.235, 0.02, 0.02], mass_kg: 0.030, rgb: [0.1, 0.55, 0.35]}
    - {name: blade, center_m: [0.2265, 0.0015, -0.008], size_m: [0.113, 0.072, 0.024], mass_kg: 0.012, rgb: [0.1, 0.4, 0.3]}
trajectory: scooping.json
