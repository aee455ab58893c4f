"""Descriptions of what to show: text, tables and charts. `render` draws them in each format."""
