# The cube trials of EigenDEXplore (Gupta et al., arXiv 2610.07681): 40 for each policy.
format_version: 1
policies:
  joint_space: joint_space.onnx
  eigendexplore: eigendexplore.onnx
tasks: [cube-allegro]
trials: 40
rules:
  tolerance_rad: 0.4
  stuck_s: 80
  drop_distance_m: 0.2
  time_limit_s: 1800
test: t
outcomes: {operator_stop: count, fault: count, incomplete: repeat}  # The paper counts stops.
unconfirmed:
  tolerance_rad: The paper gives none for hardware. 0.4 rad is DeXtreme's usual test value.
  drop_distance_m: The paper measures 0.2 m from the palm. Here that is the palm_link origin.
  time_limit_s: The paper gives none. Its longest trial took 354 s.
  design: The paper does not say that its trials were blinded, shuffled or matched.
