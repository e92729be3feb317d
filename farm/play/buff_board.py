"""What the buffers on one server share: who has which buffs, what each can cast, and who casts what now.

A character of the farm posts its real timers. For anybody else, and for items, there is only the ledger of
what the buffers have cast. All times are on the farm's steady clock.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

CLAIM_TIMEOUT = 20.0
"""The seconds for which a buffer's claim and offers stand, unless it repeats them."""
GHOST_TIME = 90.0
"""The seconds for which a character may stay in the world after the farm has lost it."""
RECORD_DELAY = 90.0
"""The seconds for which a cast is believed, although its target has not posted it."""
FIRST_PACE = 5.0

Buff = tuple[int, str]
"""A character's guid, and a line."""
ANYBODY, EVERY_LINE = 0, ""
"""In place of either, for a refusal that concerns them all."""


class Layer(NamedTuple):
    """One enchantment of a line."""

    power: int
    ends: float


class Entry(NamedTuple):
    """A successful cast, in the ledger."""

    at: float
    layer: Layer
    is_posted: bool = False


class Posting(NamedTuple):
    """What a character of the farm says about itself."""

    suiting: frozenset[str]
    layers: Mapping[str, tuple[Layer, ...]]
    """By line."""
    worn: frozenset[int]
    """The items that take banes."""
    shields: frozenset[int]
    """Those of them that somebody else's bane reaches."""
    able: bool
    """Whether it is alive and in the world."""
    left_at: float = inf


class Refusal(NamedTuple):
    """Something that has failed so many times in a row, and is left until then."""

    times: int
    until: float
    reason: str
    is_lasting: bool
    """Whether it is left for too long for a round to wait."""

    @property
    def is_repeated(self) -> bool:
        return self.times > 1


@dataclass(eq=False)
class Buffer:
    """What one buffer can do, as of the last time that it looked."""

    name: str
    looked_at: float = -inf
    offers: dict[Buff, int] = field(default_factory=dict)
    """The power with which it could cast each buff now, due or not."""
    reasons: dict[Buff, str] = field(default_factory=dict)
    """Why it cannot cast the others."""
    claim: Buff | None = None
    refusals: dict[Buff, Refusal] = field(default_factory=dict)
    pace: float = FIRST_PACE
    """The seconds that a buff takes it, with fizzles and recharging."""


class BuffBoard:
    """All accounts run on one thread, so this needs no lock."""

    def __init__(self) -> None:
        self._postings: dict[int, Posting] = {}
        self._buffers: dict[int, Buffer] = {}
        self._ledger: dict[int, dict[str, Entry]] = {}
        """By the guid of a character or an item, and by line."""

    def post(self, guid: int, posting: Posting) -> None:
        self._postings[guid] = posting
        self._confirm(guid)

    def _confirm(self, guid: int) -> None:
        """Once the target has posted a cast, its own word counts, even if the buff then ends early."""
        if posting := self._postings.get(guid):
            entries = self._ledger.get(guid, {})
            for line, entry in entries.items():
                layers = () if entry.is_posted else posting.layers.get(line, ())
                if any(each.power == entry.layer.power and each.ends >= entry.layer.ends for each in layers):
                    entries[line] = entry._replace(is_posted=True)

    def withdraw(self, guid: int) -> None:
        self._postings.pop(guid, None)
        self._buffers.pop(guid, None)

    def leave(self, guid: int, now: float) -> None:
        """The character's session has ended. If it stays for long, then a person is playing it."""
        self._buffers.pop(guid, None)
        if posting := self._postings.get(guid):
            self._postings[guid] = posting._replace(able=False, left_at=now)

    def posting(self, guid: int, now: float) -> Posting | None:
        posting = self._postings.get(guid)
        return posting if posting and now < posting.left_at + GHOST_TIME else None

    def buffer(self, guid: int, name: str) -> Buffer:
        if guid not in self._buffers:
            self._buffers[guid] = Buffer(name)
        return self._buffers[guid]

    def buffers(self, now: float) -> Iterator[tuple[int, Buffer]]:
        """Those that have looked lately, with their guids."""
        return ((guid, each) for guid, each in self._buffers.items() if now < each.looked_at + CLAIM_TIMEOUT)

    def why(self, buff: Buff, now: float) -> str:
        """Why a character lacks a buff."""
        buffers = [each for _, each in self.buffers(now)]
        if able := [each.name for each in buffers if buff in each.offers]:
            return f"waiting for {' or '.join(able)} to cast it"
        reasons = [f"{each.name}: {each.reasons[buff]}" for each in buffers if buff in each.reasons]
        return "; ".join(reasons) or "its buffers are away, or have other work first"

    def record(self, holders: Collection[int], line: str, entry: Entry) -> None:
        """Enter a cast for the character and the items that it went on, and drop what has run out."""
        for holder in holders:
            self._ledger.setdefault(holder, {})[line] = entry
            self._confirm(holder)
        self._ledger = {
            holder: entries
            for holder, entries in self._ledger.items()
            if any(each.layer.ends > entry.at for each in entries.values())
        }

    def entry(self, holder: int, line: str) -> Entry | None:
        return self._ledger.get(holder, {}).get(line)

    def died(self, guid: int, spared: Collection[str]) -> None:
        """A death purges a character's buffs, but not those of the `spared` lines, which are on its items."""
        if entries := self._ledger.get(guid):
            self._ledger[guid] = {line: each for line, each in entries.items() if line in spared}

    def layers(self, guid: int, line: str, now: float) -> tuple[Layer, ...]:
        """What a character has of a line. Under loss, the caster may hear of a cast before the target."""
        posting, entry = self.posting(guid, now), self.entry(guid, line)
        if posting is None:
            return (entry.layer,) if entry and entry.layer.ends > now else ()
        under_way = (entry.layer,) if entry and not entry.is_posted and now < entry.at + RECORD_DELAY else ()
        return posting.layers.get(line, ()) + under_way

    def bane_layers(self, pieces: Collection[int], line: str, now: float) -> tuple[Layer, ...]:
        """What all of these items have of a line."""
        layers = [entry.layer for piece in pieces if (entry := self.entry(piece, line))]
        if not layers or len(layers) < len(pieces) or (ends := min(each.ends for each in layers)) <= now:
            return ()
        return (Layer(min(each.power for each in layers), ends),)
