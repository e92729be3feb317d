"""Events as the lines of the live pane."""

import threading
from collections import Counter, OrderedDict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from rich.text import Text

from farm.cli.output import cell
from farm.history.queries import StoredEvent, summarize

BACKLOG = 500
ECHO_WINDOW = 2.0
"""How long after one bot hears a line another may still report it."""

TELL_STYLE = "bold black on yellow"

_Event = Mapping[str, Any]


class Tell(NamedTuple):
    """Who told whom."""

    account: str
    character: str
    sender: str


@dataclass
class _Echo:
    """Words that several bots report. They were said as often as any one bot has heard them."""

    last_heard: float = 0
    said: int = 0
    heard: Counter[str] = field(default_factory=Counter)


class Feed:
    """Queues one thread's events for another to show. In a flood the oldest are skipped, tells last."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: deque[_Event] = deque()
        self._skipped = 0
        self._echoes: OrderedDict[tuple[object, ...], _Echo] = OrderedDict()
        self._tells: dict[str, Tell] = {}
        self.newest_tell: Tell | None = None

    def add(self, event: _Event) -> None:
        if _is_noise(event) or self._is_echo(event):
            return
        with self._lock:
            if event["kind"] == "tell" and event["data"]["from_player"]:
                self.newest_tell = Tell(event["account"], event["character"], event["data"]["sender"])
                self._tells[event["account"]] = self.newest_tell
            self._waiting.append(event)
            if len(self._waiting) > BACKLOG:
                spare = (index for index, each in enumerate(self._waiting) if each["kind"] != "tell")
                del self._waiting[next(spare, 0)]
                self._skipped += 1

    def take(self, most: int, zone: tzinfo | None) -> list[Text]:
        """The lines of the oldest events that wait."""
        with self._lock:
            events = [self._waiting.popleft() for _ in range(min(most, len(self._waiting)))]
            skipped, self._skipped = self._skipped, 0
        return [*([_gap(skipped)] if skipped else []), *(_line(event, zone) for event in events)]

    def last_tell(self, account: str) -> Tell | None:
        """The account's last tell from a player. An NPC cannot be answered by name."""
        with self._lock:
            return self._tells.get(account)

    def _is_echo(self, event: _Event) -> bool:
        data = event["data"]
        if event["kind"] not in {"chat", "server_text"} or data.get("failure"):
            return False
        now = _moment(event).timestamp()
        while self._echoes and next(iter(self._echoes.values())).last_heard < now - ECHO_WINDOW:
            self._echoes.popitem(last=False)
        words = data.get("channel"), data.get("sender"), data["text"]
        echo = self._echoes.setdefault(words, _Echo())
        self._echoes.move_to_end(words)
        echo.last_heard = now
        echo.heard[event["account"]] += 1
        if echo.heard[event["account"]] <= echo.said:
            return True
        echo.said += 1
        return False


def _is_noise(event: _Event) -> bool:
    """A hunt brings several such lines a second, which would push a tell off the pane at once."""
    return bool(event["data"].get("combat")) or event["data"].get("channel") == "spell_words"


def stamped(moment: datetime, zone: tzinfo | None, *parts: Text) -> Text:
    """A line of the pane."""
    return Text(" ").join([cell(f"{moment.astimezone(zone):%H:%M:%S}", "dim"), *filter(None, parts)])


def _line(event: _Event, zone: tzinfo | None) -> Text:
    data, account = event["data"], cell(event["account"], "bold")
    match event["kind"]:
        case "missed":
            return _gap(data["count"])
        case "chat":
            parts = [cell(f"[{data['channel']}] {data['sender']}:", "cyan"), cell(data["text"])]
        case "tell":
            words = f"{data['sender']} tells {event['character']}: {data['text']}"
            parts = [account, cell(words, TELL_STYLE if data["from_player"] else "yellow")]
        case "server_text":
            words = " ".join(filter(None, data["text"].split("\n")))
            parts = [account, cell(words, "red" if data["failure"] else "dim")]
        case _:
            stored = StoredEvent._make(event[name] for name in StoredEvent._fields)
            parts = [account, cell(summarize(stored))]
    return stamped(_moment(event), zone, *parts)


def _gap(count: int) -> Text:
    return cell(f"... {count} not shown: events came too fast", "italic red")


def _moment(event: _Event) -> datetime:
    return datetime.fromisoformat(event["time"])
