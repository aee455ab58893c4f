"""Sends calls through providers' Batch APIs."""
