"""A load test's sessions: an ordinary farm's, with a stopwatch, more patience, and two duties more."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from math import inf
from typing import Any

from farm.loadtest.scenario import Role, Scenario
from farm.loadtest.stopwatch import Mark, Stopwatch, StopwatchState
from farm.model.commands.verb import Command
from farm.model.phase import Phase
from farm.play import role
from farm.play.casting import CastOn, best_for
from farm.play.goals import Duty, Goal, Problem, Wait, World
from farm.play.owners import PLAYING_OWNERS, FullArbiter
from farm.runtime.actions.cast import CastSpell
from farm.runtime.actions.slot import SlotState
from farm.runtime.context import Context
from farm.runtime.counters import SessionCounters
from farm.runtime.login.lifecycle import PhaseChanged
from farm.runtime.owner import Owner, State, handles
from farm.runtime.session import Session
from farm.runtime.signals import LoginCompleted, Outcome, RefusedError
from farm.transport.connection import CONNECT_REQUEST_TIMEOUT
from farm.transport.handshake import Credentials
from farm.transport.patience import Patience

HANDSHAKE_STEP = 0.005
"""ACE ignores a ConnectResponse until it has checked the password, and does not say when that is."""
CAST_LINE = "armor"
"""A new mage knows Armor Self I. It needs no target, and can be cast again and again."""
CAST_PAUSE = 3.0
POWER_BAR = 1.0
"""The seconds that it takes to fill."""

_LOOK_INTERVAL = 1.0


class Practise(Duty):
    """Casts one buff on the character itself, over and over."""

    name = "cast"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._next_at = context.now

    @classmethod
    def settings(cls, role: role.Role) -> object:  # noqa: ARG003
        return None

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        if world.reached(self._next_at):
            try:
                yield CastOn(best_for(world, CAST_LINE, "self").id, world.guid)
            except RefusedError as refusal:
                yield Problem(str(refusal))

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:  # noqa: ARG002
        if isinstance(action, CastSpell):
            self._next_at = self.context.now + CAST_PAUSE


class AwaitPowerBar(Duty):
    """Waits between two attacks. ACE would else wait for the power bar itself, which would pass for lag."""

    name = "fight"

    @classmethod
    def settings(cls, role: role.Role) -> object:
        return role.hunt is not None

    def goals(self, world: World) -> Iterator[Goal]:
        is_free = world[SlotState].running is None
        if is_free and not world.reached(world[StopwatchState].attacked_until + POWER_BAR):
            yield Wait()


class HuntersArbiter(FullArbiter):
    """Hunts as any farm does, but for that wait."""

    DUTIES = (AwaitPowerBar, *FullArbiter.DUTIES)


class CastersArbiter(FullArbiter):
    """Has the duty of casting, for which no config has a key."""

    DUTIES = (*FullArbiter.DUTIES, Practise)

    @handles(LoginCompleted)
    def _entered(self, _: LoginCompleted) -> None:
        self.context.publish(role.DutyWanted(Practise.name, wanted=True))


_ARBITERS: Mapping[Role, type[FullArbiter]] = {Role.CAST: CastersArbiter, Role.HUNT: HuntersArbiter}


class LoginWatchState(State):
    """Nothing."""


class LoginWatch(Owner[LoginWatchState]):
    """Tells a lost login from a stalled server. Only the first is to be tried again.

    A stalled ACE keeps every LoginRequest, and on waking refuses the later ones for the account's being in
    use. So a login is waited for until the server has been talking to others for a while, and not to it.
    With no other session to tell by, it is tried again as in any farm.
    """

    needs_character = False

    def __init__(self, context: Context, sessions: "Sessions") -> None:
        super().__init__(context)
        self._sessions = sessions

    def clear(self) -> None:
        self._looked_at = self._silent_since = -inf
        self._others_heard_since = inf

    @handles(PhaseChanged)
    def _phase_changed(self, _: PhaseChanged) -> None:
        self.context.patience.extra = self._sessions.patience

    @property
    def deadline(self) -> float:
        is_connecting = self.context.phase is Phase.CONNECTING
        return self._looked_at + _LOOK_INTERVAL if is_connecting else inf

    def on_deadline(self) -> None:
        context, before = self.context, self._looked_at
        self._looked_at = now = context.now
        if before == -inf or (context.counters.link.heard_at or -inf) > before:
            self._silent_since, self._others_heard_since = now, inf
        elif self._sessions.heard_at > max(before, self._silent_since + _LOOK_INTERVAL):
            self._others_heard_since = min(self._others_heard_since, now)
        is_answered = context.connection is not None and context.connection.answered
        is_alone = not (is_answered or self._sessions.has_others(context))
        is_lost = is_alone or now >= self._others_heard_since + CONNECT_REQUEST_TIMEOUT
        context.patience.extra = 0.0 if is_lost else self._sessions.patience


class Sessions:
    """Makes the sessions. They share the dispatcher's thread with the load test, which takes the `marks`."""

    def __init__(self, scenario: Scenario) -> None:
        self.marks: deque[Mark] = deque()
        self.patience = scenario.timeout
        """Added to the farm's own limits, so that a request always meets `--timeout` first."""
        self._roles = scenario.roles
        self._contexts: dict[str, Context] = {}

    @property
    def heard_at(self) -> float:
        """When any session last heard from the server."""
        return max(each.counters.link.heard_at or -inf for each in self._contexts.values())

    def has_others(self, context: Context) -> bool:
        """Whether any session but this one has a connection."""
        return any(each.connection for each in self._contexts.values() if each is not context)

    def make(
        self, label: str, credentials: Credentials, counters: SessionCounters, generation: int
    ) -> Session:
        arbiter = _ARBITERS.get(self._roles[label], FullArbiter)
        owners: list[Callable[[Context], Owner[Any]]] = [
            partial(Stopwatch, label=label, marks=self.marks),
            partial(LoginWatch, sessions=self),
            *(arbiter if each is FullArbiter else each for each in PLAYING_OWNERS),
        ]
        session = Session(credentials, counters, generation, owners)
        session.context.patience = Patience(self.patience, HANDSHAKE_STEP)
        self._contexts[label] = session.context
        return session

    def stop_waiting(self) -> None:
        """The run is over, and a server that has died must not hold up the logoff."""
        self.patience = 0.0
        for context in self._contexts.values():
            context.patience.extra = 0.0
