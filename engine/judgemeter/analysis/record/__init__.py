"""Calibration records: making them, reading them and checking that they still apply."""
