"""Reads the bytes of a user's file as rows, and writes tables to files."""
