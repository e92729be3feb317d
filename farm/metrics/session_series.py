"""The `farm_session_` series, one set for each account."""

from collections.abc import Mapping
from dataclasses import dataclass

from farm.metrics.series import Count, Gauge, Series
from farm.metrics.totals import disconnects, packets, resends
from farm.model import views
from farm.model.phase import PLAYING
from farm.model.status import AccountStatus
from farm.runtime.counters import SessionCounters
from farm.runtime.snapshot import Snapshot
from farm.runtime.social.options import FlushTrigger
from farm.runtime.world.character import CharacterState
from farm.runtime.world.vitals import VitalsState


@dataclass(frozen=True)
class Account:
    """One account at the moment of a scrape."""

    status: AccountStatus
    counters: SessionCounters
    snapshot: Snapshot | None
    now: float

    @property
    def silence(self) -> float | None:
        heard_at = self.counters.link.heard_at
        return None if heard_at is None else max(0.0, self.now - heard_at)

    @property
    def level(self) -> int | None:
        return self.snapshot[CharacterState].level if self.snapshot else None

    @property
    def xp(self) -> int | None:
        return snapshot[CharacterState].total_xp if (snapshot := self._described) else None

    @property
    def vitals(self) -> Mapping[str, views.Gauge]:
        state = self._described and self._described[VitalsState]
        return {"health": state.health, "stamina": state.stamina, "mana": state.mana} if state else {}

    @property
    def _described(self) -> Snapshot | None:
        if self.snapshot is None or self.snapshot[CharacterState].entered_at is None:
            return None
        return self.snapshot


BASIC: tuple[Series[Account], ...] = (
    Count("ticks", "Turns of the account.", lambda a: a.counters.ticks),
    Count("tick_seconds", "Time spent in the account's turns.", lambda a: a.counters.tick_seconds),
    Count("resends", "Packets that we sent again.", lambda a: resends(a.counters), "cause"),
    Count(
        "resend_requests",
        "Packets that we asked the server to send again.",
        lambda a: a.counters.link.resend_requests,
    ),
    Count("logins", "Times that a character was let into the world.", lambda a: a.counters.logins),
    Gauge("state", "The account's current state, as 1.", lambda a: {a.status.state.value: 1}, "state"),
    Gauge("wanted", "Whether the account should be in the world now.", lambda a: a.status.wanted),
    Gauge("online", "Whether it is in the world or in portal space.", lambda a: a.status.state in PLAYING),
)
FULL: tuple[Series[Account], ...] = (
    *BASIC,
    Count("packets", "Datagrams received and sent.", lambda a: packets(a.counters), "direction"),
    Count(
        "bad_packets",
        "Packets dropped as malformed or for their checksum.",
        lambda a: a.counters.link.bad_packets,
    ),
    Count("malformed_messages", "Messages dropped as malformed.", lambda a: a.counters.malformed_messages),
    Count(
        "unhandled_messages",
        "Messages skipped as unknown or of no use.",
        lambda a: a.counters.unhandled_messages,
    ),
    Count(
        "disconnects",
        "Connections and login attempts that ended.",
        lambda a: disconnects(a.counters),
        "reason",
    ),
    Count(
        "option_flushes",
        "Times that both option words were sent.",
        lambda a: {trigger.value: a.counters.option_flushes[trigger] for trigger in FlushTrigger},
        "trigger",
    ),
    Count("xp_earned", "XP that the account's characters gained.", lambda a: a.counters.xp_earned),
    Count("deaths", "Deaths of the account's characters.", lambda a: a.counters.deaths),
    Gauge(
        "generation", "Rises when a connection or a stay in the world ends.", lambda a: a.status.generation
    ),
    Gauge("rtt_seconds", "Smoothed round trip to the server.", lambda a: a.counters.link.round_trip),
    Gauge("silence_seconds", "Time since the server was last heard.", lambda a: a.silence),
    Gauge("level", "The character's level.", lambda a: a.level),
    Gauge("xp", "The character's total XP.", lambda a: a.xp),
    Gauge(
        "vital", "A vital's current value.", lambda a: {k: v.current for k, v in a.vitals.items()}, "vital"
    ),
    Gauge("vital_max", "A vital's maximum.", lambda a: {k: v.maximum for k, v in a.vitals.items()}, "vital"),
)
