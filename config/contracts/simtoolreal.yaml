# SimToolReal's own pretrained policy: five abduction joints have narrower limits than the paper's.
extends: eigendexplore-sharpa
name: simtoolreal
joints:
  left_thumb_CMC_AA: {upper_rad: 0.1309}
  left_index_MCP_AA: {lower_rad: -0.0349, upper_rad: 0.0349}
  left_middle_MCP_AA: {lower_rad: -0.0349, upper_rad: 0.0349}
  left_ring_MCP_AA: {lower_rad: -0.0349, upper_rad: 0.0349}
  left_pinky_MCP_AA: {lower_rad: -0.0349, upper_rad: 0.0349}
