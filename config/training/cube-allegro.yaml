# The shipped cube policy. A stage keeps the settings of the one before it.
method: ppo
seed: 1
contract: eigendex-allegro
task: cube-allegro
exploration: {formulation: eigendexplore, prior: {folder: allegro, k: 10}}
optimizer: soap
mixed_precision: true
stages:
  # Drops are cheap at first, or the policy learns to hold still.
  - samples: 2_200_000
    envs: 512
    discount: 0.97
    entropy_weight: 0.003
    goal_timeout_s: 4
    physics: {steps_per_tick: 4, cone: pyramidal}
    costs: {drop: 0.5, off_center: 0.002, saturation: 0.0003}
  - samples: 3_300_000
    discount: 0.98
    entropy_weight: 0.002
    goal_timeout_s: 6
    costs: {drop: 2, off_center: 0.004, speed: 0.0005}
  # A camera's pose, and hands and cubes that differ from the model.
  - samples: 3_330_000
    envs: 1024
    entropy_weight: 0.0005
    goal_timeout_s: 8
    physics: {steps_per_tick: 6, cone: elliptic}
    randomization: {friction: 0.3, mass: 0.25, size: 0.03, stiffness: 0.25, damping: 0.25}
    disturbances:
      pose_delay_s: 0.135
      target_delay_s: 0.025
      pose_noise_m: 0.003
      pose_noise_rad: 0.04
      pose_bias_m: 0.001
      pose_loss: 0.03
      joint_noise_rad: 0.003
    costs: {drop: 4, speed: 0.0007, saturation: 0.0006}
  # Finer physics, and closer goals.
  - samples: 2_450_000
    epochs: 3
    entropy_weight: 0
    tolerance: [0.4, 0.318]
    physics: {steps_per_tick: 8}
    costs: {drop: 6, speed: 0.0015, saturation: 0.001}
  # The last tenth of a radian. Goals now pay less often, so higher costs would teach it to rest.
  - samples: 4_000_000
    tolerance: [0.2, 0.12]
    precision_weight: 1.5
    goal_timeout_s: 12
    disturbances: {pose_delay_s: 0.1, pose_noise_m: 0.002, pose_noise_rad: 0.025}
    costs: {off_center: 0.016, speed: 0.001, saturation: 0.0006}
  - samples: 8_000_000
    tolerance: [0.12, 0.1]
    kl_target: [0.03, 0.012]
    costs: {off_center: 0.024}
