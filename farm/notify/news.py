"""Turns tells, deaths and levels into messages, and says when the daily report is due.

What comes together is one message, and a flood is counted.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time, timedelta, tzinfo
from math import inf
from typing import NamedTuple

from farm.config.model import Topic
from farm.model.events import Death, Event, Level, Tell
from farm.model.passwords import without_password
from farm.model.quota import Quota
from farm.model.wording import counted
from farm.notify.message import Message
from farm.notify.wording import few

TOPICS: dict[str, Topic] = {Tell.kind: "tells", Death.kind: "deaths", Level.kind: "levels"}
"""By the kind of event."""

GATHERING = 2.0
WINDOW = 600.0
MOST_OF_ONE = 5
"""In a window: the tells of one sender, or the deaths or levels of one character."""
MOST_OF_ALL = 20


class _Line(NamedTuple):
    at: float
    text: str
    events: int = 1


class News:
    """Collects events until their message is due."""

    def __init__(self) -> None:
        self._quota = Quota[tuple[str, str | None], str](WINDOW)
        """By the kind of event, and by who it comes from or None for everybody."""
        self._waiting: dict[str, list[_Line]] = defaultdict(list)

    def hear(self, happened: Event, now: float) -> None:
        who = character = happened.character or happened.account
        match happened:
            case Tell(sender, _, text, from_player=True):
                who, line = sender, f"{sender} tells {character}: {without_password(text)}"
            case Death(text):
                line = f"{character} died: {text}" if text else f"{character} died"
            case Level(_, level):
                line = f"{character} is now level {level}"
            case _:
                return
        kind = happened.kind
        if self._quota.admits(line, {(kind, who): MOST_OF_ONE, (kind, None): MOST_OF_ALL}, now):
            self._waiting[kind].append(_Line(now, line))

    def messages(self, now: float = inf) -> Iterator[Message]:
        """Yield those that are due, or else all."""
        for (kind, _), count, latest in self._quota.summaries(now):
            text = f"{count} too many to show; the last: {latest}" if count > 1 else latest
            self._waiting[kind].append(_Line(now, text, count))
        for kind in [kind for kind, lines in self._waiting.items() if lines[0].at + GATHERING <= now]:
            lines = self._waiting.pop(kind)
            title = counted(sum(line.events for line in lines), "new level" if kind == Level.kind else kind)
            yield Message(title, "\n".join(few(line.text for line in lines)), "info")


def day_ending(after: float, now: float, minutes: int, zone: tzinfo | None) -> tuple[float, float] | None:
    """Give the start and end of the day that ends `minutes` past midnight, if one has since `after`."""
    midnight = datetime.combine(datetime.fromtimestamp(now, zone), time(), zone)
    ends = ((midnight + timedelta(days=days, minutes=minutes)).timestamp() for days in (0, -1, -2))
    end, start, *_ = (each for each in ends if each <= now)
    return (start, end) if end > after else None
