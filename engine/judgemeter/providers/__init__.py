"""One module for each wire API, which builds requests and reads replies. None of them does I/O."""
