# For the left or right hand in the URDF of roboterax/models. Each finger has two bones.
fingers:
  thumb: ["*_thumb_rota_link1", "*_thumb_rota_link2", null, "*_thumb_rota_tip"]
  index: ["*_index_rota_link1", "*_index_rota_link2", null, "*_index_rota_tip"]
  middle: ["*_mid_link1", "*_mid_link2", null, "*_mid_tip"]
  ring: ["*_ring_link1", "*_ring_link2", null, "*_ring_tip"]
  pinky: ["*_pinky_link1", "*_pinky_link2", null, "*_pinky_tip"]
