"""What the operator sees and asks for: console, terminal, keys and RViz."""
