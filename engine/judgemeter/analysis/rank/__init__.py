"""Says which system is better, as people would have judged it."""
