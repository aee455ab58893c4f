"""Turns the bytes of a user's file into rows."""
