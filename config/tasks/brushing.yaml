# Pick up a brush and sweep the table. Boxes after DexToolBench's red_brush.
name: brushing
tool:
  name: brush
  grasp_box_m: [0.10, 0.02, 0.015]
  boxes:
    - {name: handle, center_m: [0.006, 0, 0], size_m: [0.148, 0.02, 0.015], mass_kg: 0.024, rgb: [0.8, 0.12, 0.12]}
    - {name: head, center_m: [0.1655, -0.001, 0.035], size_m: [0.171, 0.088, 0.084], mass_kg: 0.055, rgb: [0.55, 0.1, 0.1]}
trajectory: brushing.json
