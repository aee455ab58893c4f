"""Sends calls to judges from this process, and retries them."""
