"""A judge's scores against people: the figures, the findings, and the tables and plots."""
