"""The frozen objects that commands return."""
