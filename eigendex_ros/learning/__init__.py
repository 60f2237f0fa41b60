"""Priors, exploration, training environments and trainers. Needs the `train` extra."""
