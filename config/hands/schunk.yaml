# For the right Schunk SVH URDF of dexsuite/dex-urdf.
fingers:
  thumb: ["*_hand_a", "*_hand_b", "*_hand_c", thtip]
  index: ["*_hand_l", "*_hand_p", "*_hand_t", fftip]
  middle: ["*_hand_k", "*_hand_o", "*_hand_s", mftip]
  ring: ["*_hand_j", "*_hand_n", "*_hand_r", rftip]
  pinky: ["*_hand_i", "*_hand_m", "*_hand_q", lftip]
