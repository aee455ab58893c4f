"""Decides for each judge: use it, do not use it, or not known yet."""
