"""Writes a run directory, one shard at a time."""
