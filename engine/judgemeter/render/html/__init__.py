"""Results as self-contained pages, and as fragments for notebooks."""
