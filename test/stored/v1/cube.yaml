# MuJoCo Playground's cube on the LEAP hand, in the mount's frame.
name: cube-leap
robot: leap
cube: {size_m: 0.07, mass_kg: 0.108, friction: 0.3}
start_position_m: [0.1, 0, 0.05]
goal_position_m: [0.11, 0, 0.03]
rules: {drop_below_m: -0.05, drop_distance_m: 0.5}
