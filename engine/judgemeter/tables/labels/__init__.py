"""Turns rows into the label table."""
