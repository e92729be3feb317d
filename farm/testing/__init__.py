"""Test a behaviour against the practice server, with the pytest fixture `practice_farm`.

Only the names in this module are public. See docs/reference/behaviours.md.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from farm.testing.practice import PracticeFarm
    from farm.testing.visitor import Line, Visitor

__all__ = ["Line", "PracticeFarm", "Visitor"]

_HOMES = {"Line": "visitor", "PracticeFarm": "practice", "Visitor": "visitor"}

if not TYPE_CHECKING:
    # Every run of pytest imports this package for its plugin, so the farm is imported on demand.
    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
