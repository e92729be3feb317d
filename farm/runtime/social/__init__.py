"""Follows and changes a character's chat, fellowship, allegiance and options."""
