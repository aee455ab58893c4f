"""Builds a report from its sections, with its findings and warnings."""
