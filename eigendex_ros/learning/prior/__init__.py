"""From human postures to a posture prior for a robot hand. Nothing here needs torch."""
