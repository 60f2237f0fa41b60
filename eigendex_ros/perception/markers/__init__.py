"""Tracks a cube that is covered in tags, from colour images alone."""
