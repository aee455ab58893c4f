"""Decides whether each gate of a spec passes, fails or is undecided."""
