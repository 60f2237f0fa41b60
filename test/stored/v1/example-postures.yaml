# Postures of an Allegro's index finger, for: eigendex calibrate joints --postures FILE
# A joint that is held at two different angles also has its direction and scale checked.
format_version: 1
postures:
  - instruction: Hold the index finger straight, against a flat plate.
    q_rad: {index_joint_1: 0, index_joint_2: 0, index_joint_3: 0}
  - instruction: Bend the index finger round a square block, at its middle joint.
    q_rad: {index_joint_1: 0, index_joint_2: 1.5708, index_joint_3: 0}
