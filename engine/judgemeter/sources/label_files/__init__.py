"""Label files as sources: their criteria, their people, and the items that their rows belong to."""
