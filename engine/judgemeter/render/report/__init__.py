"""A report as blocks, one module for each section."""
