method: distill
seed: 0
tasks: [hammering]
generated_share: 0.4
rounds: 1
ticks_per_round: 4
updates_per_round: 1
learning_rate: 0.005
bfloat16: false
grasps:
  low:
    opened:
      thumb_rad: [0.2321, -0.3551, 0.7616, -0.6354, 1.4127]
      knuckles_rad: [-0.657, -0.0553]
      spread_rad: [0.051, -0.1045]
      pip_rad: -0.4883
      dip_rad: 0.3628
    closed:
      thumb_rad: [1.3271, 0.2032, 0.6956, -0.448, 1.4158]
      knuckles_rad: [0.6085, 0.8115]
      spread_rad: [-0.1177, -0.0889]
      pip_rad: 1.0417
      dip_rad: 1.1318
    point_m: [0.0585, 0.1147]
    towards_head_m: 0.0135
    sink: 0.0202
    tilt_rad: [-0.2663, 0.2021, -0.0113]
    closing_lead: 0.2431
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
widths: [2, 2]
scenes: 1
batch_size: 2
