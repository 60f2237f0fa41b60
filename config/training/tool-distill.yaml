# Makes models/tool.onnx: `eigendex train tool-distill`. See docs/tool-policy.md.
method: distill
seed: 0
tasks: [hammering, wiping, scooping, brushing]  # Only their tools; all goals are generated.
generated_share: 0.25
rounds: 16
ticks_per_round: 350
updates_per_round: 350
bfloat16: true
# Tuned in simulation. Add `search: {generations: 20}` to tune them further before distilling.
grasps:
  low:
    opened:
      thumb_rad: [1.7218, -0.2924, 0.3963, 0.1506, 0.7705]
      knuckles_rad: [0.4035, 0.4817]
      spread_rad: [0.0691, -0.1008]
      pip_rad: -0.1044
      dip_rad: 0.4914
    closed:
      thumb_rad: [1.1869, 0.3102, 0.3114, -0.4753, 0.7923]
      knuckles_rad: [0.6122, 0.8524]
      spread_rad: [-0.2545, -0.126]
      pip_rad: 0.4031
      dip_rad: 0.7141
    point_m: [0.0761, 0.1276]
    towards_head_m: 0.012
    sink: 0.2006
    tilt_rad: [-0.42, 0.3497, -0.0139]
    closing_lead: 0.0939
  raised:
    opened:
      thumb_rad: [1.3035, -0.609, 0.812, -0.1042, 0.628]
      knuckles_rad: [-0.1416, -0.106]
      spread_rad: [-0.0586, 0.0369]
      pip_rad: 0.1892
      dip_rad: 0.6311
    closed:
      thumb_rad: [2.0861, 0.3469, 0.6406, 0.0867, -0.1065]
      knuckles_rad: [1.195, 1.2245]
      spread_rad: [-0.0075, 0.0556]
      pip_rad: 0.0983
      dip_rad: 0.9305
    point_m: [0.0549, 0.101]
    towards_head_m: 0.007
    sink: 0.105
    tilt_rad: [-0.1277, 0.5344, 0.0019]
    closing_lead: 0.4977
