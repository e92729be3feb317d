"""All that these tests import of the farm and that no release has promised. It may move."""

from farm.cli.main import app

__all__ = ["app"]
