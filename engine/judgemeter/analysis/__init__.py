"""From the label table to results, one module a question."""
