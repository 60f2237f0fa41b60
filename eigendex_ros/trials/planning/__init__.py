"""From a run's arguments to its checked list of trials."""
