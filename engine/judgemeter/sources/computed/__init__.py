"""Rows that are worked out from other rows: derived criteria, and the scores of checklists."""
