"""Programs that print the figures of docs/internals/performance.md."""
