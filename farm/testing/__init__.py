"""Test a behaviour with the pytest fixture `practice_farm`, or anything else against a `PracticeServer`.

Only the names that `exports` lists are public. See docs/reference/behaviours.md and practice-server.md.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from farm.testing.exports import *  # noqa: F403
else:
    # Every run of pytest imports this package for its plugin, and probes it for names in lower case.
    # So the farm is imported only for a name that could be public.
    def __getattr__(name: str) -> object:
        if name[:1].isupper() or name == "__all__":
            return getattr(import_module("farm.testing.exports"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
