"""Finds what has changed since a run, or between two sources."""
