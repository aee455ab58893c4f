"""Turns label files that are not one plain table into one: keyed JSON, lists in cells, several sheets."""
