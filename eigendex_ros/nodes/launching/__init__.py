"""Describing a run's graph, starting its processes and keeping its DDS at home."""
