"""Stand-ins that speak each device's protocol, in front of one simulated world."""
