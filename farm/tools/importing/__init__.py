"""Turns the files that people already have into a config and its secrets."""
