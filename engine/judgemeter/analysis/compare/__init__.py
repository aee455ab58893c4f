"""Compares an old judge with a new one on the same items."""
