"""One criterion's labels as integer arrays, which every analysis shares."""
