"""The commands that a character can be given, by topic."""
