"""Turns rows into items."""
