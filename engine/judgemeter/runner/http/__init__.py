"""The HTTP transports that carry judge calls."""
