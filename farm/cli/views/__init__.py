"""Puts the farm's answers into words and tables."""
