# For the left or right Inspire URDF of MandiZhao/dexmachina, without its floating wrist.
fingers:
  thumb: ["?_TH_L2", "?_TH_L3", "?_TH_L4", "?_TH_Tip"]
  index: ["?_FF_L1", "?_FF_L2", null, "?_FF_Tip"]
  middle: ["?_MF_L1", "?_MF_L2", null, "?_MF_Tip"]
  ring: ["?_RF_L1", "?_RF_L2", null, "?_RF_Tip"]
  pinky: ["?_LF_L1", "?_LF_L2", null, "?_LF_Tip"]
