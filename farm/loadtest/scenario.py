"""What a load test is to do: the roles, the timetables, and the config that it runs.

The seed decides it all. A policy is a timetable, which does not wait for the server's answers.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from itertools import count
from math import ceil
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from farm.config.hunting import HuntTable
from farm.config.model import (
    AccountConfig,
    Config,
    Creation,
    FellowshipConfig,
    HealTable,
    Member,
    Online,
    ServerConfig,
)
from farm.config.problems import quoted, suggestion
from farm.loadtest.timing import Measure
from farm.model.facts import Fact, OpenSession, Override, StandingDuty, StoredHold, Switch
from farm.model.views import MAX_FELLOWS

_PART = re.compile(r"(?P<role>[^=]*?)\s*=\s*(?P<weight>[0-9]{1,9})\s*%?")

# The planner can begin a login one pass late, and counts `login_interval` from then.
_LOGIN_MARGIN = 0.025
_PAIR = 2
RELOG_PERIOD = 45.0
# ACE takes 6 s over a logoff, and the farm then waits 3 s. Neither may count towards the next login.
AWAY = 15.0
FORMED_FOR = 10.0
# Longer than the 3 s within which the planner repeats no order.
DISBANDED_FOR = 5.0
# For the last member's options to be in force.
FIRST_FORMED_AFTER = 2.0

_KEEP_HISTORY = 86_400.0


class Role(StrEnum):
    """What an account does once it is in the world."""

    IDLE = "idle"
    CHAT = "chat"
    FELLOWSHIP = "fellowship"
    RELOG = "relog"
    MOVE = "move"
    CAST = "cast"
    HUNT = "hunt"


PLAYS = {Role.MOVE: Measure.POSITION, Role.CAST: Measure.CAST, Role.HUNT: Measure.ATTACK}
"""The roles that play, each with its measure.

Each has accounts of its own, since a character keeps its build and its place from one run to the next.
"""
_CREATIONS = {
    Role.MOVE: Creation(prefix="Loadrunner", build="archer"),
    Role.CAST: Creation(prefix="Loadmage", build="mage"),
    Role.HUNT: Creation(prefix="Loadhunter", build="soldier"),
}


def parse_mix(written: str) -> dict[Role, int]:
    """The weights in text such as `idle=60,chat=40`, or equal ones for `move,hunt`. Raises `ValueError`."""
    parts = [part.strip() for part in written.lower().split(",")]
    if all(map(str.isalpha, parts)):
        parts = [f"{name}=1" for name in parts]
    weights: dict[Role, int] = {}
    for part in parts:
        if not (found := _PART.fullmatch(part)):
            raise ValueError(f"{quoted(part)} is not a name and a whole number; write idle=60,chat=40")
        if found["role"] not in set(Role):
            choices = suggestion(found["role"], Role) or f"; there are {', '.join(Role)}"
            raise ValueError(f"unknown mix {quoted(found['role'])}{choices}")
        if (role := Role(found["role"])) in weights:
            raise ValueError(f"{role} is given twice")
        weights[role] = int(found["weight"])
    if not any(weights.values()):
        raise ValueError("every share is 0; at least one must be more")
    return weights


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
HABITS = {Step.PING: 5.0}
CHAT_HABITS = HABITS | {Step.TELL: 5.0, Step.SAY: 30.0}


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """The plan of a run. Times are in seconds from the first login."""

    count: int
    asked_ramp: float
    hold: float
    mix: Mapping[Role, int]
    seed: int = 0
    timeout: float = 60.0
    login_interval: float = 0.0
    route: str | None = None
    hunt_route: str | None = None
    academy_route: str | None = None

    @property
    def unplayed(self) -> list[Role]:
        """The roles that the mix asks for, and for which there are too few accounts."""
        return [role for role, weight in self.mix.items() if weight and not self.shares[role]]

    @property
    def login_spacing(self) -> float:
        """The gap between logins at which none waits for the server's `login_interval`."""
        return self.login_interval + _LOGIN_MARGIN if self.login_interval else 0.0

    @property
    def ramp(self) -> float:
        return max(self.asked_ramp, self.count * self.login_spacing)

    @property
    def end(self) -> float:
        """The time after which nothing is due."""
        return self.ramp + self.hold

    @cached_property
    def shares(self) -> dict[Role, int]:
        """How many accounts each role gets. Those left over go to the largest remainders."""
        total = sum(self.mix.values())
        shares = {role: divmod(self.mix.get(role, 0) * self.count, total) for role in Role}
        left_over = self.count - sum(whole for whole, _ in shares.values())
        favoured = sorted(Role, key=lambda role: -shares[role][1])[:left_over]
        counts = {role: whole + (role in favoured) for role, (whole, _) in shares.items()}
        # A fellowship needs somebody to recruit, and a tell somebody who stays online.
        for role, company in (
            (Role.FELLOWSHIP, counts[Role.FELLOWSHIP]),
            (Role.CHAT, self.count - counts[Role.RELOG]),
        ):
            if company < _PAIR:
                counts[Role.IDLE], counts[role] = counts[Role.IDLE] + counts[role], 0
        return counts

    @cached_property
    def roles(self) -> dict[str, Role]:
        """Each label's role, in order of arrival."""
        roles = [role for role, share in self.shares.items() for _ in range(share)]
        self.random("roles").shuffle(roles)
        labelled, numbers = {}, Counter[str]()
        for role in roles:
            numbers[series := f"load{role if role in PLAYS else ''}"] += 1
            labelled[f"{series}{numbers[series]:04}"] = role
        return labelled

    @cached_property
    def fellowships(self) -> dict[str, list[str]]:
        """Each fellowship's members, in order of arrival: as few groups as hold all, of even size."""
        members = self.playing(Role.FELLOWSHIP)
        size, groups = len(members), ceil(len(members) / MAX_FELLOWS)
        return {
            f"load-{n + 1}": members[n * size // groups : (n + 1) * size // groups] for n in range(groups)
        }

    @property
    def measures(self) -> set[Measure]:
        """The measures that can have samples."""
        needs = {Measure.TELL: Role.CHAT, Measure.SAY: Role.CHAT, Measure.FELLOWSHIP: Role.FELLOWSHIP}
        needs |= {measure: role for role, measure in PLAYS.items()}
        return {measure for measure in Measure if measure not in needs or self.shares[needs[measure]]}

    def playing(self, role: Role) -> list[str]:
        return [label for label, its in self.roles.items() if its is role]

    def random(self, purpose: str) -> Random:
        """A generator of its own for each purpose, so that the server's timing cannot reorder the draws."""
        return Random(f"{self.seed}/{purpose}")

    def arrivals(self) -> Policy:
        """Everybody's first login, evenly over the ramp."""
        for place, label in enumerate(self.roles):
            yield Due(place * self.ramp / self.count, Step.LOG_IN, label)

    def habits(self, label: str, entered_at: float) -> list[Policy]:
        """What an account does from its first entry on."""
        means = CHAT_HABITS if self.roles[label] is Role.CHAT else HABITS
        return [self._now_and_then(Due(entered_at, step, label), mean) for step, mean in means.items()]

    def _now_and_then(self, start: Due, mean: float) -> Policy:
        random = self.random(f"{start.who}/{start.step.name}")
        at = start.at + random.uniform(0, mean)
        while True:
            yield start._replace(at=at)
            at += mean * random.uniform(0.5, 1.5)

    def relogs(self) -> list[Policy]:
        """The relogging accounts' timetables. They take turns after the ramp, so that no login queues."""
        labels = self.playing(Role.RELOG)
        period = max(RELOG_PERIOD, len(labels) * self.login_spacing)
        return [
            _relog(label, self.ramp + (turn + 0.5) * period / len(labels), period, self.end)
            for turn, label in enumerate(labels)
        ]

    def reforming(self, name: str, gathered_at: float) -> Policy:
        """The timetable on which a fellowship is formed and disbanded, over and over."""
        random = self.random(name)
        at = gathered_at + FIRST_FORMED_AFTER
        while True:
            yield Due(at, Step.FORM, name)
            at += FORMED_FOR * random.uniform(0.5, 1.5)
            yield Due(at, Step.DISBAND, name)
            at += DISBANDED_FOR


def _relog(label: str, first: float, period: float, end: float) -> Policy:
    for lap in count():
        if (at := first + lap * period) + AWAY > end:
            return
        yield Due(at, Step.LOG_OFF, label)
        yield Due(at + AWAY, Step.LOG_IN, label)


@dataclass(frozen=True)
class Identity:
    """The login suffix and password that keep the accounts the same from run to run, and nobody else's."""

    tag: str
    password: str = field(repr=False)

    def login(self, label: str) -> str:
        return f"{label}-{self.tag}"


def state_dir_for(own: Config) -> Path:
    """The load test's state folder. It is inside the user's, the one place that is sure to be writable."""
    return own.state_dir / "load"


def generate(own: Config, server: ServerConfig, scenario: Scenario, identity: Identity) -> Config:
    """Build the load test's config. Of the user's config it takes only the server and the routes' folder."""
    fellowships = {
        name: FellowshipConfig(name=name, members=tuple(map(Member, labels)), leader=labels[0])
        for name, labels in scenario.fellowships.items()
    }
    # Set from the login on, or each formation would begin by setting them.
    options = {member.label: each.options for each in fellowships.values() for member in each.members}
    accounts = {
        label: AccountConfig(
            label=label,
            server=server.name,
            login=identity.login(label),
            password=identity.password,
            create=_CREATIONS.get(role) or Creation(prefix="Loadbot"),
            online=Online.MANUAL,
            options=options.get(label, {}),
            appraises_unasked=False,
            patience=scenario.timeout,
            **_duties(role, scenario),
        )
        for label, role in scenario.roles.items()
    }
    return Config(
        path=own.path,
        state_dir=state_dir_for(own),
        metrics=None,
        metrics_detail="basic",
        servers={server.name: server},
        accounts=accounts,
        fellowships=fellowships,
        keep_history=_KEEP_HISTORY,
        routes=own.routes,
    )


def _duties(role: Role, scenario: Scenario) -> dict[str, Any]:
    """A caster needs none of these: it casts where it stands, even in the Academy."""
    way_out = {"leave_academy": scenario.academy_route or True}
    if role is Role.HUNT:
        hunt = HuntTable(route=scenario.hunt_route) if scenario.hunt_route else HuntTable()
        return way_out | {"hunt": hunt, "heal": HealTable(others="none")}
    return way_out | {"route": scenario.route} if role is Role.MOVE else {}


def is_leftover(fact: Fact) -> bool:
    """Whether a fact is an earlier run's order or mishap, which must not affect this run."""
    return isinstance(fact, Switch | Override | StoredHold | StandingDuty)


def earlier_sessions_end(facts: Iterable[Fact]) -> float:
    """The Unix time until which the server may hold an earlier run's sessions."""
    return max((fact.held_until for fact in facts if isinstance(fact, OpenSession)), default=0.0)
