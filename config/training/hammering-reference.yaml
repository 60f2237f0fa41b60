# DexMachina's setting: follow a timed reference for the task reward alone, scored by ADD-AUC.
# It needs many cores, and has never been run to the end.
method: ppo
contract: eigendexplore-sharpa
task: hammering
objective: reference
exploration: {formulation: eigendexplore, prior: {folder: sharpa, k: 9}}
hidden: [512, 256, 128]
stages:
  - samples: 1_000_000_000
    envs: 4096
    discount: 0.99
    gae_lambda: 0.95
    kl_target: 0.016
    reference: {rest_s: 4, waypoint_s: 0.7}
