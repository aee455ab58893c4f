"""Spreads calls over worker processes or a Ray cluster."""
