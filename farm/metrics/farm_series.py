"""The series of each fellowship, and of the farm as a whole."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from farm.metrics.live_state import FellowshipFigures, LiveState
from farm.metrics.series import Count, Durations, Gauge, Series
from farm.metrics.totals import DISCONNECT_REASONS, Totals
from farm.model.phase import PLAYING, Phase
from farm.model.status import FarmStatus, FellowshipStatus, Waiting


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
        }

    @property
    def queue_drops(self) -> Mapping[str, int]:
        inbox = self.live.coordinator_inbox
        return {
            "coordinator": 0 if inbox is None else inbox.refused,
            "accounts": self.live.orders_refused,
            "history": self.live.journal.dropped,
        }

    @property
    def history_lag(self) -> float:
        waiting = self.live.journal.pending(most_events=1).entries
        return max(0.0, self.unix_time - waiting[0].time) if waiting else 0.0


FELLOWSHIP: tuple[Series[Fellowship], ...] = (
    Gauge("members", "Wanted members that are in it.", lambda f: f.status.seated),
    Gauge("wanted", "Members that are wanted now.", lambda f: f.status.wanted),
    Gauge("state", "The fellowship's current state, as 1.", lambda f: {f.status.state.value: 1}, "state"),
    Gauge(
        "sharing",
        "How it divides XP now, as 1.",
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
FARM: tuple[Series[Farm], ...] = (
    Gauge("ready", "Whether every wanted account and fellowship is as wanted.", lambda f: f.status.ready),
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
    Count(
        "disconnects",
        "Connections and login attempts that ended.",
        lambda f: f.total("disconnects", *DISCONNECT_REASONS),
        "reason",
    ),
    Count("packets", "Datagrams received and sent.", lambda f: f.total("packets", "in", "out"), "direction"),
    Count("resends", "Packets that we sent again.", lambda f: f.total("resends", "nak", "timeout"), "cause"),
    Count("deaths", "Deaths of the farm's characters.", lambda f: f.totals["deaths", ""]),
    Count("xp_earned", "XP that the farm's characters gained.", lambda f: f.totals["xp_earned", ""]),
    Durations(
        "login_duration_seconds",
        "From the start of a connection until its character is in the world.",
        lambda f: f.live.login_duration,
    ),
    Durations("tick_duration_seconds", "How long an account's turn takes.", lambda f: f.live.tick_duration),
    Durations(
        "tick_lateness_seconds", "How long after its deadline a turn begins.", lambda f: f.live.tick_lateness
    ),
    Durations(
        "plan_duration_seconds", "How long a pass over the whole farm takes.", lambda f: f.live.plan_duration
    ),
    Count("actor_restarts", "Account actors that failed.", lambda f: f.live.actor_restarts),
    Gauge("queue_depth", "What waits in a queue.", lambda f: f.queue_depths, "queue"),
    Count("queue_dropped", "What a full queue refused.", lambda f: f.queue_drops, "queue"),
    Count("events_dropped", "Events that a report had no room for.", lambda f: f.live.events_dropped),
    Count("history_events_written", "Events committed to the database.", lambda f: f.live.journal.written),
    Gauge("history_lag_seconds", "The age of the oldest event not yet committed.", lambda f: f.history_lag),
)
