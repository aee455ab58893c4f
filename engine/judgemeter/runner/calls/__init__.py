"""Turns items into calls, each with a key that identifies its reply in the store."""
