"""The SQLite log of events, and the state that survives a restart."""
