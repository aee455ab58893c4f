"""What is known of each host, and the headers and secrets that are sent to it."""
