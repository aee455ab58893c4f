"""What `init` writes: a starter spec that is fitted to the user's items."""
