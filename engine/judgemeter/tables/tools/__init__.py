"""Other tools' logs and exports, as rows of a long label file."""
