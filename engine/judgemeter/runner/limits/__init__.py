"""What holds calls back: rate limits, the budget and a judge's health."""
