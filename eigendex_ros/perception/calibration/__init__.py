"""Measures lenses, camera poses, tables and joint offsets, and stores them in checked files."""
