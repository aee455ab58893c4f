"""Agreement statistics with intervals."""
