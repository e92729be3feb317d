"""Decides what a character does next. See "Play" in docs/internals/architecture.md."""
