# DeXtreme's cube on the Allegro hand, in the palm_link frame.
name: cube-allegro
robot: allegro
cube: {size_m: 0.065, mass_kg: 0.11, friction: 0.5}
start_position_m: [0.0466, 0.0088, 0.0535]
goal_position_m: [0.0666, 0.0088, 0.0136]
