"""A sampling trajectory optimiser after SPIDER, with a choice of noise. It needs no torch."""
