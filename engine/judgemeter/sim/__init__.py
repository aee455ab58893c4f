"""The simulated provider, for the demo and for tests."""
