"""The label table, and users' files as items and labels."""
