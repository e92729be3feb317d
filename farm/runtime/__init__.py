"""One account's session: its lifecycle, its generation and its owners. No I/O."""
