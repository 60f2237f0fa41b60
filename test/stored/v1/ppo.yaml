method: ppo
contract: playground-leap
task: cube-leap
exploration:
  prior: {folder: leap}
hidden: [2]
stages:
- {samples: 8, envs: 2, rollout_ticks: 4}
