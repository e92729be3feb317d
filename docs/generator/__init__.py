"""Writes the parts of the manual that follow from the code's declarations. `make docs` runs it."""
