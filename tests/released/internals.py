"""All that these tests import of the farm and that no release has promised. It may move."""

from farm.cli.main import app
from farm.wire.option_table import Option

__all__ = ["Option", "app"]
