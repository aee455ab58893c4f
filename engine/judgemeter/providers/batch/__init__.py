"""Providers' Batch APIs: builds requests and reads responses, with no I/O."""
