"""Writes finished calls to the run directory, and counts them."""
