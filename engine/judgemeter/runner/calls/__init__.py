"""Turns items into keyed calls, and decides which calls are still to be made."""
