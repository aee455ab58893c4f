"""`choose`: which judge to pay for, and the thresholds of a cascade."""
