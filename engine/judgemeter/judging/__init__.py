"""Builds prompts and reply schemas from a rubric, reads verdicts from replies, and checks policies."""
