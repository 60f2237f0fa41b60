"""One tick of each part of a trial. The nodes and `evaluate` both run these."""
