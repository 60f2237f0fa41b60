"""Batched training environments, on the observation and action code of deployment."""
