"""Ends an exchange between two programs that keep answering each other.

It needs nothing from the other side, so it also works against another farm or somebody else's bot.
"""

from collections import OrderedDict
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from farm.model.names import name_key


class Limit(NamedTuple):
    """What counts as a loop: so many exchanges in a row, with less than `pause` seconds between them."""

    exchanges: int
    pause: float


LIMITS = (Limit(20, 5.0), Limit(100, 900.0))
QUIET = 30.0
"""How long the other side must be silent before it is heard again."""
MAX_SENDERS = 1000


class Verdict(Enum):
    """What to do with a line."""

    DELIVER = auto()
    BREAK = auto()
    """Drop it: this is the first line of a loop that is not delivered."""
    DROP = auto()


@dataclass
class _Exchange:
    heard_at: float
    lines_spoken: int
    rounds: dict[Limit, int] = field(default_factory=dict)
    broken: bool = False


class Breaker:
    """Detects one behaviour's loops. An exchange is a sender's line, any reply, and their next line."""

    def __init__(self) -> None:
        self._lines_spoken = 0
        self._exchanges: OrderedDict[str, _Exchange] = OrderedDict()

    def spoke(self) -> None:
        self._lines_spoken += 1

    def judge(self, sender: str, heard_at: float) -> Verdict:
        key = name_key(sender)
        last = self._exchanges.pop(key, None)
        exchange = self._exchanges[key] = _Exchange(heard_at, self._lines_spoken)
        if len(self._exchanges) > MAX_SENDERS:
            self._exchanges.popitem(last=False)
        if last is None:
            return Verdict.DELIVER
        pause = heard_at - last.heard_at
        if last.broken:
            exchange.broken = pause < QUIET
            return Verdict.DROP if exchange.broken else Verdict.DELIVER
        answered = self._lines_spoken > last.lines_spoken
        exchange.rounds = {each: last.rounds.get(each, 0) + answered for each in LIMITS if pause < each.pause}
        exchange.broken = any(rounds >= limit.exchanges for limit, rounds in exchange.rounds.items())
        return Verdict.BREAK if exchange.broken else Verdict.DELIVER
