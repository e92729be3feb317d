"""`farm top`: a live console for a running farm."""
