"""A report as plain data, and its JSON. Times are Unix times."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import NamedTuple

from farm.history.queries import iso_time


class Span(NamedTuple):
    """A stretch of time."""

    start: float
    end: float


class Mark(NamedTuple):
    """Something that happened at one moment, with its cause or the server's words."""

    time: float
    text: str


class Line(NamedTuple):
    """One tell of a conversation."""

    time: float
    sent: bool
    text: str


def seconds_of(spans: list[Span]) -> float:
    """Add up the lengths of the spans."""
    return round(sum((end - start for start, end in spans), 0.0), 3)


@dataclass(kw_only=True)
class Gains:
    """What a character or a fellowship has earned, killed and picked up."""

    xp: int = 0
    kills: int = 0
    items_looted: int = 0
    loot_value: int = 0

    def xp_per_hour(self, spans: list[Span]) -> int | None:
        """Spread the XP over the spans. It is None if there are none."""
        seconds = seconds_of(spans)
        return round(3600 * self.xp / seconds) if seconds else None


@dataclass
class CharacterRow(Gains):
    """What one character did. An account that never had a character in the world has a row without one."""

    account: str
    character: str | None
    online: list[Span] = field(default_factory=list)
    drops: list[Mark] = field(default_factory=list)
    deaths: list[Mark] = field(default_factory=list)
    tells: int = 0
    tells_sent: int = 0
    levels: int = 0
    """How many it gained."""
    level: int | None = None
    """The one that it reached, if its level changed."""
    problem: str | None = None
    """What kept the account out of the world at the report's end, if that was not the user's wish."""

    @property
    def drop_causes(self) -> dict[str, int]:
        """The number of drops for each cause, commonest first."""
        return dict(Counter(drop.text for drop in self.drops).most_common())

    def as_json(self) -> dict[str, object]:
        return vars(self) | {
            "online": _spans(self.online),
            "online_seconds": seconds_of(self.online),
            "drops": len(self.drops),
            "drop_causes": self.drop_causes,
            "deaths": len(self.deaths),
            "xp_per_hour": self.xp_per_hour(self.online),
        }


@dataclass
class FellowshipRow(Gains):
    """When a fellowship was whole, how often it became so again, and what its members gained."""

    name: str
    whole: list[Span] = field(default_factory=list)
    broken: list[Span] = field(default_factory=list)
    """When it was wanted and not whole."""
    repairs: int = 0
    deaths: int = 0

    @property
    def wanted(self) -> list[Span]:
        return self.whole + self.broken

    def as_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "wanted_seconds": seconds_of(self.wanted),
            "whole_seconds": seconds_of(self.whole),
            "repairs": self.repairs,
            "deaths": self.deaths,
            "xp_per_hour": self.xp_per_hour(self.wanted),
            **{each.name: getattr(self, each.name) for each in fields(Gains)},
        }


@dataclass
class Conversation:
    """The tells between one of the farm's characters and one other player, oldest first."""

    account: str
    character: str
    other: str
    lines: list[Line] = field(default_factory=list)

    def speaker(self, line: Line) -> str:
        return self.character if line.sent else self.other

    def as_json(self) -> dict[str, object]:
        lines = [{"time": iso_time(time), "sent": sent, "text": text} for time, sent, text in self.lines]
        return {"account": self.account, "character": self.character, "with": self.other, "lines": lines}


@dataclass(frozen=True)
class Report:
    """What happened from `since` to `until`."""

    since: float
    until: float
    characters: list[CharacterRow] = field(default_factory=list)
    fellowships: list[FellowshipRow] = field(default_factory=list)
    conversations: list[Conversation] = field(default_factory=list)
    """In the order of their last tells."""
    tells_left_out: int = 0
    """Those of a flood, which history did not store. No row counts them."""
    killed: dict[str, int] = field(default_factory=dict)
    looted: dict[str, int] = field(default_factory=dict)
    """Each by name, the commonest first."""

    def as_json(self) -> dict[str, object]:
        """Return the object that `farm report --json` prints."""
        return {
            "since": iso_time(self.since),
            "until": iso_time(self.until),
            "characters": [each.as_json() for each in self.characters],
            "fellowships": [each.as_json() for each in self.fellowships],
            "conversations": [each.as_json() for each in self.conversations],
            "tells_left_out": self.tells_left_out,
            "killed": self.killed,
            "looted": self.looted,
        }


def _spans(spans: list[Span]) -> list[dict[str, str]]:
    return [{"from": iso_time(start), "until": iso_time(end)} for start, end in spans]
