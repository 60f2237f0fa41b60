# The four formulations and the random-basis control, on three seeds of 5 M samples each.
method: ppo
study:
  formulations: [joint_space, eigendexplore, eigen_space, eigen_residual, random_basis]
  seeds: [101, 102, 103]
contract: eigendex-allegro
task: cube-allegro
exploration: {prior: {folder: allegro, k: 10}}
optimizer: soap
mixed_precision: true
stages:
  - samples: 2_200_000
    discount: 0.97
    entropy_weight: 0.003
    goal_timeout_s: 4
    physics: {steps_per_tick: 4, cone: pyramidal}
    costs: {drop: 0.5, off_center: 0.002, saturation: 0.0003}
  - samples: 2_800_000
    discount: 0.98
    entropy_weight: 0.002
    goal_timeout_s: 6
    costs: {drop: 2, off_center: 0.004}
