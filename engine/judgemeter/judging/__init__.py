"""Prompt and schema from a rubric, verdict from a reply, policy intake. No I/O."""
