schema_version: 4
id: allegro_pca
kind: pca
producer_revision: eigendex_ros
construction: single_layout
canonical_hand_layout: allegro
deployment_layouts:
- hand_layout: allegro
  joint_names: [index_joint_0, index_joint_1, index_joint_2, index_joint_3, middle_joint_0, middle_joint_1,
    middle_joint_2, middle_joint_3, ring_joint_0, ring_joint_1, ring_joint_2, ring_joint_3, thumb_joint_0,
    thumb_joint_1, thumb_joint_2, thumb_joint_3]
  joint_signs: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
dataset: keypoints21
source_corpora: [keypoints21]
source_validation_protocols: [finite_distinct_keypoints]
joint_names: [index_joint_0, index_joint_1, index_joint_2, index_joint_3, middle_joint_0, middle_joint_1,
  middle_joint_2, middle_joint_3, ring_joint_0, ring_joint_1, ring_joint_2, ring_joint_3, thumb_joint_0,
  thumb_joint_1, thumb_joint_2, thumb_joint_3]
joint_lower: [-0.47, -0.196, -0.174, -0.227, -0.47, -0.196, -0.174, -0.227, -0.47, -0.196, -0.174, -0.227,
  0.263, -0.105, -0.189, -0.162]
joint_upper: [0.47, 1.61, 1.709, 1.618, 0.47, 1.61, 1.709, 1.618, 0.47, 1.61, 1.709, 1.618, 1.396, 1.163,
  1.644, 1.719]
component_count: 16
fit: {split: all, weighting: equal_frame, lower_quantile: 0.01, upper_quantile: 0.99}
fit_summary: {source_trajectory_count: 13, source_frame_count: 4824, source_sequence_count: 13, fit_trajectory_count: 13,
  fit_frame_count: 4824, fit_source_sequence_count: 13}
payload: pca.safetensors
