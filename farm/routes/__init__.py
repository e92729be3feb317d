"""Saved routes: their files, those of Virindi Tank, and their drawing. See docs/reference/routes.md."""
