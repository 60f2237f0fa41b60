schema_version: 4
id: leap_pca
kind: pca
producer_revision: eigendex_ros
construction: single_layout
canonical_hand_layout: leap
deployment_layouts:
- hand_layout: leap
  joint_names: [if_mcp, if_rot, if_pip, if_dip, mf_mcp, mf_rot, mf_pip, mf_dip, rf_mcp, rf_rot, rf_pip,
    rf_dip, th_cmc, th_axl, th_mcp, th_ipl]
  joint_signs: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
dataset: keypoints21
source_corpora: [keypoints21]
source_validation_protocols: [finite_distinct_keypoints]
joint_names: [if_mcp, if_rot, if_pip, if_dip, mf_mcp, mf_rot, mf_pip, mf_dip, rf_mcp, rf_rot, rf_pip,
  rf_dip, th_cmc, th_axl, th_mcp, th_ipl]
joint_lower: [-0.314, -1.047, -0.506, -0.366, -0.314, -1.047, -0.506, -0.366, -0.314, -1.047, -0.506,
  -0.366, -0.349, -0.349, -0.47, -1.34]
joint_upper: [2.23, 1.047, 1.885, 2.042, 2.23, 1.047, 1.885, 2.042, 2.23, 1.047, 1.885, 2.042, 2.094,
  2.094, 2.443, 1.88]
component_count: 16
fit: {split: all, weighting: equal_frame, lower_quantile: 0.01, upper_quantile: 0.99}
fit_summary: {source_trajectory_count: 13, source_frame_count: 4824, source_sequence_count: 13, fit_trajectory_count: 13,
  fit_frame_count: 4824, fit_source_sequence_count: 13}
payload: pca.safetensors
