# For the left or right URDF of wuji-technology/wuji-hand-description.
fingers:
  thumb: ["*_finger1_link2", "*_finger1_link3", "*_finger1_link4", "*_finger1_tip_link"]
  index: ["*_finger2_link2", "*_finger2_link3", "*_finger2_link4", "*_finger2_tip_link"]
  middle: ["*_finger3_link2", "*_finger3_link3", "*_finger3_link4", "*_finger3_tip_link"]
  ring: ["*_finger4_link2", "*_finger4_link3", "*_finger4_link4", "*_finger4_tip_link"]
  pinky: ["*_finger5_link2", "*_finger5_link3", "*_finger5_link4", "*_finger5_tip_link"]
