"""One module for each report section, with its figures, findings, blocks and plots."""
