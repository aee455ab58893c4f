"""The call stream: pacing, retries, budget, progress and transport."""
