"""The figures of a report, one module for each section."""
