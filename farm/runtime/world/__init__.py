"""Holds what is known of the character and its surroundings. Nothing here sends a message."""
