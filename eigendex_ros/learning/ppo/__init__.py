"""PPO on rsl_rl, in stages."""
