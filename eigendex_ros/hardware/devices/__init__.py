"""One module for each kind of device, and the buses that they speak."""
