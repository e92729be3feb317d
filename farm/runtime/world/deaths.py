"""Making one death of its several signs. See docs/internals/protocol/world.md, section 6."""

from collections.abc import Callable
from enum import Enum, auto
from math import inf

from farm.runtime.context import Context

# A killing blow brings health 0 ahead of the text. The count follows both, so it ends this wait.
TEXT_TIMEOUT = 1.0


class Sign(Enum):
    """Every death brings both, in either order. Not every death brings a text."""

    NO_HEALTH = auto()
    COUNTED = auto()


class DeathWatch:
    """Gives `on_death` the text of each. Its owner calls `announce` at `deadline`."""

    def __init__(self, context: Context, on_death: Callable[[str], None]) -> None:
        self.deadline = inf
        self._context = context
        self._on_death = on_death
        self._signs: set[Sign] = set()
        self._text = ""

    def entered_dead(self) -> None:
        """That death belongs to an earlier stay in the world."""
        self._signs = {Sign.NO_HEALTH}

    def told(self, text: str) -> None:
        self._text = text

    def saw(self, sign: Sign) -> None:
        if not self._signs or sign in self._signs:
            self._signs.clear()
            self.deadline = self._context.now + TEXT_TIMEOUT
        self._signs.add(sign)
        if self._text or sign is Sign.COUNTED:
            self.announce()

    def revived(self) -> None:
        self.announce()
        self._signs.clear()

    def announce(self) -> None:
        if self.deadline < inf:
            self._on_death(self._text)
        self.deadline, self._text = inf, ""
