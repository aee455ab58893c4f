"""The simulated Batch APIs."""
