"""Tracks an object of known shape from colour and depth."""
