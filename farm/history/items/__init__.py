"""The stored items of every character: what is kept of each, how it is written, and the search."""
