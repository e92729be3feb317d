"""Gets a session from its login to the roster, into the world and out again."""
