"""Declares, reads and checks the config file and its secrets."""
