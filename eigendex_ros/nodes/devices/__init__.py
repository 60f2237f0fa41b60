"""The robot on the graph: a driver, the simulator, or emulated devices."""
