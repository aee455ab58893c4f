"""One module a wire API: build a request, read a reply. No I/O."""
