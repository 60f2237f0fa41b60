# PPO from scratch on one tool task. It needs many cores, and has never been run to the end.
method: ppo
contract: eigendexplore-sharpa
task: hammering
exploration: {formulation: eigendexplore, prior: {folder: sharpa, k: 9}}
hidden: [512, 256, 128]
stages:
  - samples: 1_000_000_000
    envs: 4096
    discount: 0.99
    gae_lambda: 0.95
    kl_target: 0.016
    tolerance: [0.09, 0.03]
    goal_timeout_s: 10
    randomization: {friction: 0.3, mass: 0.5, size: 0.1, stiffness: 0.2, damping: 0.2}
    disturbances: {pose_delay_s: 0.15, target_delay_s: 0.016, pose_noise_m: 0.005, pose_noise_rad: 0.035}
    costs: {speed: 0.0001}
