"""The nodes of every trial: policy, referee and recorder."""
