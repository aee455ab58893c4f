"""Run LLM judges at audit scale and find out whether their scores can be believed."""
