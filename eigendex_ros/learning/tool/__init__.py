"""Makes the shipped tool policy: a scripted teacher, distilled into a small network."""
