robot: iiwa14-sharpa
fingers:
  thumb: [left_thumb_MC, left_thumb_PP, left_thumb_DP, thumb_tip]
  index: [left_index_PP, left_index_MP, left_index_DP, index_tip]
  middle: [left_middle_PP, left_middle_MP, left_middle_DP, middle_tip]
  ring: [left_ring_PP, left_ring_MP, left_ring_DP, ring_tip]
  pinky: [left_pinky_PP, left_pinky_MP, left_pinky_DP, pinky_tip]
