"""Programs that print the figures of docs/performance.md."""
