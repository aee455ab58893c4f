"""Turns runs, label files and tables into one Dataset."""
