"""Turns the live state into Prometheus's series, at each scrape. docs/reference/metrics.md lists them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from platform import python_version
from typing import Protocol

from prometheus_client.core import InfoMetricFamily, Metric
from prometheus_client.registry import Collector

from farm.metrics.live_state import DISCONNECT_REASONS, BehaviourFigures, FellowshipFigures, LiveState, Totals
from farm.metrics.problems import problems_of
from farm.metrics.series import Count, Durations, Gauge, Series
from farm.model import views
from farm.model.phase import PLAYING, Phase
from farm.model.status import AccountStatus, FarmStatus, FellowshipStatus, Waiting
from farm.play.arbiter import PlayState
from farm.play.buffs import BuffsState
from farm.runtime.counters import SessionCounters
from farm.runtime.snapshot import Snapshot
from farm.runtime.social.options import FlushTrigger
from farm.runtime.world.character import CharacterState
from farm.runtime.world.geography import are_connected, distance
from farm.runtime.world.position import PositionState
from farm.runtime.world.vitals import VitalsState


@dataclass(frozen=True)
class Account:
    """One account at the moment of a scrape."""

    status: AccountStatus
    counters: SessionCounters
    snapshot: Snapshot | None
    problem: str | None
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
        character = self.snapshot[CharacterState] if self.snapshot else CharacterState()
        return None if character.entered_at is None else character.total_xp

    @property
    def follow_distance(self) -> float | None:
        if not (self.snapshot and (following := self.snapshot[PlayState].role.follow)):
            return None
        here, leader = self.snapshot[PositionState].position, following.trail.head
        return distance(here, leader) if here and leader and are_connected(here, leader) else None

    @property
    def vitals(self) -> Mapping[str, views.Gauge]:
        described = self.xp is not None
        return vars(self.snapshot[VitalsState].view) if self.snapshot and described else {}


_RESENDS = "Packets sent again: on request (nak), or because no ack came (timeout)."
_DISCONNECTS = "Connections and login attempts that ended."

BASIC: tuple[Series[Account], ...] = (
    Count("ticks", "The account's ticks.", lambda a: a.counters.ticks),
    Count("tick_seconds", "Time spent in the account's ticks.", lambda a: a.counters.tick_seconds),
    Count("resends", _RESENDS, lambda a: a.counters.resends, "cause"),
    Count(
        "resend_requests",
        "Packets that the farm asked the server to send again.",
        lambda a: a.counters.link.resend_requests,
    ),
    Count("logins", "Times that a character was let into the world.", lambda a: a.counters.logins),
    Gauge("state", "The account's current state, as 1.", lambda a: {a.status.state.value: 1}, "state"),
    Gauge("wanted", "1 if the account should be in the world now.", lambda a: a.status.wanted),
    Gauge("online", "1 if it is in the world or in portal space.", lambda a: a.status.state in PLAYING),
    Gauge(
        "problem",
        "What is wrong with the account now, as 1.",
        lambda a: {a.problem: 1} if a.problem else None,
        "problem",
    ),
)
FULL: tuple[Series[Account], ...] = (
    *BASIC,
    Count("packets", "Datagrams, in and out.", lambda a: a.counters.packets, "direction"),
    Count(
        "bad_packets",
        "Packets dropped as malformed or for their checksum.",
        lambda a: a.counters.link.bad_packets,
    ),
    Count("malformed_messages", "Messages dropped as malformed.", lambda a: a.counters.malformed_messages),
    Count(
        "unhandled_messages",
        "Messages not decoded, as their type is unknown or of no use.",
        lambda a: a.counters.unhandled_messages,
    ),
    Count("disconnects", _DISCONNECTS, lambda a: dict(a.counters.disconnects), "reason"),
    Count(
        "option_flushes",
        "Times that all options were sent, by trigger: configured, save, logout or timer.",
        lambda a: {trigger.value: a.counters.option_flushes[trigger] for trigger in FlushTrigger},
        "trigger",
    ),
    Count(
        "xp_earned", "XP that the account's characters gained under the farm.", lambda a: a.counters.xp_earned
    ),
    Count("deaths", "Deaths of the account's characters.", lambda a: a.counters.deaths),
    Count(
        "kills",
        "Monsters on which the account's characters struck the killing blow.",
        lambda a: a.counters.kills,
    ),
    Count(
        "items_looted", "Items and stacks taken from monsters' corpses.", lambda a: a.counters.items_looted
    ),
    Count(
        "actions",
        "Actions that ended, such as move or use, by outcome: done, failed or interrupted.",
        lambda a: dict(a.counters.actions),
        "action,outcome",
    ),
    Count(
        "casts",
        "Spells that were cast, by result, such as worked or fizzled.",
        lambda a: dict(a.counters.casts),
        "result",
    ),
    Gauge(
        "duty",
        "The present duty, as 1.",
        lambda a: {duty: 1} if (duty := a.status.play.duty) else None,
        "duty",
    ),
    Gauge(
        "buffs_missing",
        "Lines of buffs that the character is to have and lacks. Absent unless a buffer looks after it.",
        lambda a: a.snapshot[BuffsState].count_lacking(a.snapshot.guid, a.now) if a.snapshot else None,
    ),
    Gauge(
        "follow_distance_meters",
        "To its leader, in a straight line. Absent unless both are outdoors or in one landblock.",
        lambda a: a.follow_distance,
    ),
    Gauge(
        "generation", "Rises when a connection or a stay in the world ends.", lambda a: a.status.generation
    ),
    Gauge("rtt_seconds", "Smoothed round trip to the server.", lambda a: a.counters.link.round_trip),
    Gauge("silence_seconds", "Time since the server was last heard.", lambda a: a.silence),
    Gauge("level", "The character's level.", lambda a: a.level),
    Gauge("xp", "The character's total XP.", lambda a: a.xp),
    Gauge(
        "vital",
        "Current health, stamina and mana.",
        lambda a: {k: v.current for k, v in a.vitals.items()},
        "vital",
    ),
    Gauge(
        "vital_max",
        "Maximum health, stamina and mana.",
        lambda a: {k: v.maximum for k, v in a.vitals.items()},
        "vital",
    ),
)


@dataclass(frozen=True)
class Fellowship:
    """One fellowship at the moment of a scrape."""

    status: FellowshipStatus
    figures: FellowshipFigures


@dataclass(frozen=True)
class Farm:
    """The farm at the moment of a scrape."""

    live: LiveState
    status: FarmStatus
    totals: Totals
    unix_time: float

    def total(self, name: str, *always: str) -> Mapping[str, int]:
        """A counter's totals by its label's values. Those in `always` are there even at 0."""
        counted = {label: count for (each, label), count in self.totals.items() if each == name}
        return dict.fromkeys(always, 0) | counted

    @property
    def states(self) -> Mapping[str, int]:
        counts = Counter(account.state.value for account in self.status.accounts)
        return {state: counts[state] for state in map(str, (*Phase, *Waiting))}

    @property
    def queue_depths(self) -> Mapping[str, int]:
        return {
            "coordinator": len(self.live.coordinator_inbox or ()),
            "accounts": sum(len(figures.inbox or ()) for figures in self.live.accounts.values()),
            "history": self.live.journal.queued,
            "log": self.live.log_status().queued,
        }

    @property
    def queue_drops(self) -> Mapping[str, int]:
        inbox = self.live.coordinator_inbox
        return {
            "coordinator": 0 if inbox is None else inbox.refused,
            "accounts": self.live.orders_refused,
            "history": self.live.journal.dropped,
            "log": self.live.log_status().dropped,
        }

    @property
    def history_lag(self) -> float:
        waiting = self.live.journal.pending(most_events=1).entries
        return max(0.0, self.unix_time - waiting[0].time) if waiting else 0.0


FELLOWSHIP: tuple[Series[Fellowship], ...] = (
    Gauge("members", "Wanted members that are in it.", lambda f: f.status.seated),
    Gauge("wanted", "Members that are wanted now.", lambda f: f.status.wanted),
    Gauge(
        "state",
        "1 for its state: idle, forming, formed or disbanding.",
        lambda f: {f.status.state.value: 1},
        "state",
    ),
    Gauge(
        "sharing",
        "1 for how it divides XP: even, proportional or off.",
        lambda f: {f.status.sharing.value: 1} if f.status.sharing else None,
        "sharing",
    ),
    Count("xp_earned", "XP that the farm's characters gained while in it.", lambda f: f.figures.xp_earned),
    Durations(
        "formation_duration_seconds",
        "How long it took to form, or to repair.",
        lambda f: f.figures.durations,
        "kind",
    ),
)
BEHAVIOUR: tuple[Series[BehaviourFigures], ...] = (
    Gauge("state", "1 for its state: running, hung, failed or exited.", lambda b: {b.state: 1}, "state"),
    Count("calls", "Calls of its hooks and timers that have ended.", lambda b: b.calls),
    Count("call_seconds", "Time spent in those calls, waiting included.", lambda b: b.seconds),
    Count("errors", "Calls that raised.", lambda b: b.errors),
    Count("events_dropped", "Events that it was too slow for.", lambda b: b.dropped),
    Count("counted", "What it has counted itself.", lambda b: b.counts, "name"),
    Gauge("value", "What it has gauged itself.", lambda b: b.gauges, "name"),
)
FARM: tuple[Series[Farm], ...] = (
    Gauge(
        "ready",
        "1 if every wanted account and fellowship is as wanted.",
        lambda f: f.status.ready and not f.live.stalled,
    ),
    Gauge(
        "dispatcher_stalled_seconds",
        "How long the dispatcher has been in its present turn.",
        lambda f: f.live.turn_seconds,
    ),
    Gauge("accounts", "Accounts in each state.", lambda f: f.states, "state"),
    Gauge(
        "accounts_wanted",
        "Accounts that should be in the world now.",
        lambda f: sum(account.wanted for account in f.status.accounts),
    ),
    Gauge(
        "accounts_online",
        "Accounts in the world or in portal space.",
        lambda f: sum(account.state in PLAYING for account in f.status.accounts),
    ),
    Count("disconnects", _DISCONNECTS, lambda f: f.total("disconnects", *DISCONNECT_REASONS), "reason"),
    Count("packets", "Datagrams, in and out.", lambda f: f.total("packets", "in", "out"), "direction"),
    Count("resends", _RESENDS, lambda f: f.total("resends", "nak", "timeout"), "cause"),
    Count("deaths", "Deaths of the farm's characters.", lambda f: f.totals["deaths", ""]),
    Count(
        "xp_earned",
        "XP that the farm's characters gained under the farm.",
        lambda f: f.totals["xp_earned", ""],
    ),
    Durations(
        "login_duration_seconds",
        "From the start of a connection until its character is in the world.",
        lambda f: f.live.login_duration,
    ),
    Durations("tick_duration_seconds", "How long a tick takes.", lambda f: f.live.tick_duration),
    Durations(
        "tick_lateness_seconds", "How long after it was due a tick begins.", lambda f: f.live.tick_lateness
    ),
    Durations(
        "plan_duration_seconds", "How long a pass over the whole farm takes.", lambda f: f.live.plan_duration
    ),
    Count(
        "actor_restarts", "Restarts of an account after an internal error.", lambda f: f.live.actor_restarts
    ),
    Gauge("queue_depth", "Messages that wait in a queue.", lambda f: f.queue_depths, "queue"),
    Count("queue_dropped", "Messages that a full queue refused.", lambda f: f.queue_drops, "queue"),
    Count(
        "events_dropped", "Events that an account could not pass on in time.", lambda f: f.live.events_dropped
    ),
    Count("history_events_written", "Events committed to the database.", lambda f: f.live.journal.written),
    Gauge("history_lag_seconds", "The age of the oldest event not yet committed.", lambda f: f.history_lag),
)


class Clock(Protocol):
    """The actors' clock, from which the live state's times come."""

    def now(self) -> float: ...

    def unix_time(self) -> float: ...


class FarmCollector(Collector):
    """Collects every series. Less `detail` leaves more of the interpreter's time to the sessions."""

    def __init__(self, live: LiveState, detail: str, clock: Clock) -> None:
        self._live = live
        self._clock = clock
        self._session_series = FULL if detail == "full" else BASIC
        self._build = {"version": version("acfarm"), "python": python_version()}

    def collect(self) -> Iterator[Metric]:
        live, status, now = self._live, self._live.status, self._clock.now()
        problems = problems_of(status)
        accounts = [
            (
                [each.account],
                Account(each, figures.counters, figures.snapshot, problems.get(each.account), now),
            )
            for each in status.accounts
            if (figures := live.accounts.get(each.account))
        ]
        fellowships = [
            ([each.name], Fellowship(each, found))
            for each in status.fellowships
            if (found := live.fellowships.get(each.name))
        ]
        farm = Farm(live, status, live.totals(), self._clock.unix_time())
        yield from (series.collect("farm_session_", ["account"], accounts) for series in self._session_series)
        yield from (series.collect("farm_fellowship_", ["fellowship"], fellowships) for series in FELLOWSHIP)
        behaviours = list(live.read_behaviours().items())
        for series in BEHAVIOUR:
            yield series.collect("farm_behaviour_", ["account", "behaviour"], behaviours)
        yield from (series.collect("farm_", [], [([], farm)]) for series in FARM)
        yield InfoMetricFamily("farm_build", "The versions of acfarm and of Python.", self._build)
