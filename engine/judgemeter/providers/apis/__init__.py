"""One module for each wire API."""
