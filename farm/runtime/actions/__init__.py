"""Runs what occupies the character, one action at a time."""
