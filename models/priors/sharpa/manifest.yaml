schema_version: 4
id: sharpa_pca
kind: pca
producer_revision: eigendex_ros
construction: single_layout
canonical_hand_layout: sharpa
deployment_layouts:
- hand_layout: sharpa
  joint_names: [left_1_thumb_CMC_FE, left_thumb_CMC_AA, left_thumb_MCP_FE, left_thumb_MCP_AA, left_thumb_IP,
    left_2_index_MCP_FE, left_index_MCP_AA, left_index_PIP, left_index_DIP, left_3_middle_MCP_FE, left_middle_MCP_AA,
    left_middle_PIP, left_middle_DIP, left_4_ring_MCP_FE, left_ring_MCP_AA, left_ring_PIP, left_ring_DIP,
    left_5_pinky_CMC, left_pinky_MCP_FE, left_pinky_MCP_AA, left_pinky_PIP, left_pinky_DIP]
  joint_signs: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
dataset: keypoints21
source_corpora: [keypoints21]
source_validation_protocols: [finite_distinct_keypoints]
joint_names: [left_1_thumb_CMC_FE, left_thumb_CMC_AA, left_thumb_MCP_FE, left_thumb_MCP_AA, left_thumb_IP,
  left_2_index_MCP_FE, left_index_MCP_AA, left_index_PIP, left_index_DIP, left_3_middle_MCP_FE, left_middle_MCP_AA,
  left_middle_PIP, left_middle_DIP, left_4_ring_MCP_FE, left_ring_MCP_AA, left_ring_PIP, left_ring_DIP,
  left_5_pinky_CMC, left_pinky_MCP_FE, left_pinky_MCP_AA, left_pinky_PIP, left_pinky_DIP]
joint_lower: [-0.17453292519943295, -0.3490658503988659, -0.5235987755982988, -0.3490658503988659, 0.0,
  -0.17453292519943295, -0.3490658503988659, 0.0, 0.0, -0.17453292519943295, -0.3490658503988659, 0.0,
  0.0, -0.17453292519943295, -0.3490658503988659, 0.0, 0.0, 0.0, -0.17453292519943295, -0.3490658503988659,
  0.0, 0.0]
joint_upper: [1.9198621771937625, 0.3490658503988659, 1.3962634015954636, 0.3490658503988659, 1.7453292519943295,
  1.5707963267948966, 0.3490658503988659, 1.7453292519943295, 1.3962634015954636, 1.5707963267948966,
  0.3490658503988659, 1.7453292519943295, 1.3962634015954636, 1.5707963267948966, 0.3490658503988659,
  1.7453292519943295, 1.3962634015954636, 0.2617993877991494, 1.5707963267948966, 0.3490658503988659,
  1.7453292519943295, 1.3962634015954636]
component_count: 22
fit: {split: all, weighting: equal_frame, lower_quantile: 0.01, upper_quantile: 0.99}
fit_summary: {source_trajectory_count: 13, source_frame_count: 4824, source_sequence_count: 13, fit_trajectory_count: 13,
  fit_frame_count: 4824, fit_source_sequence_count: 13}
payload: pca.safetensors
