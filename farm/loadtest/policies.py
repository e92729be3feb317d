"""What the bots do. Each policy is a timetable, which does not wait for the server's answers."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import count
from typing import NamedTuple

from farm.loadtest.mix import Role
from farm.loadtest.scenario import Scenario


class Step(Enum):
    """Something that comes due."""

    LOG_IN = auto()
    LOG_OFF = auto()
    PING = auto()
    TELL = auto()
    SAY = auto()
    FORM = auto()
    DISBAND = auto()


class Due(NamedTuple):
    """A step and its time. `who` is a label, or a fellowship's name."""

    at: float
    step: Step
    who: str


Policy = Iterator[Due]

# The mean seconds between two of each. Chat stays well under the outbox's one line a second.
HABITS = {
    Role.IDLE: {Step.PING: 5.0},
    Role.CHAT: {Step.PING: 5.0, Step.TELL: 5.0, Step.SAY: 30.0},
    Role.FELLOWSHIP: {Step.PING: 5.0},
    Role.RELOG: {Step.PING: 5.0},
}
RELOG_PERIOD = 45.0
# ACE takes 6 s over a logoff, and the farm then waits 3 s. Neither may count towards the next login.
AWAY = 15.0
FORMED_FOR = 10.0
# Longer than the 3 s within which the planner repeats no order.
DISBANDED_FOR = 5.0
# For the last member's options to be in force.
FIRST_FORMED_AFTER = 2.0


def arrivals(scenario: Scenario) -> Policy:
    """Everybody's first login, evenly over the ramp."""
    for place, label in enumerate(scenario.roles):
        yield Due(place * scenario.ramp / scenario.count, Step.LOG_IN, label)


def habits(scenario: Scenario, label: str, entered_at: float) -> list[Policy]:
    """What an account does from its first entry on."""
    return [
        _now_and_then(scenario, Due(entered_at, step, label), mean)
        for step, mean in HABITS[scenario.roles[label]].items()
    ]


def _now_and_then(scenario: Scenario, start: Due, mean: float) -> Policy:
    random = scenario.random(f"{start.who}/{start.step.name}")
    at = start.at + random.uniform(0, mean)
    while True:
        yield start._replace(at=at)
        at += mean * random.uniform(0.5, 1.5)


def relogs(scenario: Scenario) -> list[Policy]:
    """The relogging accounts' timetables. They take turns after the ramp, so that no login queues."""
    labels = scenario.playing(Role.RELOG)
    period = max(RELOG_PERIOD, len(labels) * scenario.login_spacing)
    return [
        _relog(label, scenario.ramp + (turn + 0.5) * period / len(labels), period, scenario.end)
        for turn, label in enumerate(labels)
    ]


def _relog(label: str, first: float, period: float, end: float) -> Policy:
    for lap in count():
        if (at := first + lap * period) + AWAY > end:
            return
        yield Due(at, Step.LOG_OFF, label)
        yield Due(at + AWAY, Step.LOG_IN, label)


def reforming(scenario: Scenario, name: str, gathered_at: float) -> Policy:
    """The timetable on which a fellowship is formed and disbanded, over and over."""
    random = scenario.random(name)
    at = gathered_at + FIRST_FORMED_AFTER
    while True:
        yield Due(at, Step.FORM, name)
        at += FORMED_FOR * random.uniform(0.5, 1.5)
        yield Due(at, Step.DISBAND, name)
        at += DISBANDED_FOR
