"""One account, and a group of them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, cast, overload

from farm.api.errors import NotInWorldError
from farm.api.link import Link, kind_of, order
from farm.api.results import Result, Results
from farm.api.verbs import Verbs
from farm.model.builds import BuildName
from farm.model.commands.options import OptionName
from farm.model.commands.travel import RouteKind
from farm.model.commands.verb import Command
from farm.model.events import E, Event
from farm.model.plain import from_json
from farm.model.views import (
    Allegiance,
    Character,
    Fellowship,
    Nearby,
    Place,
    Play,
    Snapshot,
    StateName,
    Vitals,
)

T = TypeVar("T")


class Bot(Verbs[Result]):
    """One account, the same in a script and in a behaviour. Each property asks the farm anew."""

    def __init__(self, link: Link, label: str) -> None:
        self._link = link
        self._label = label

    def __repr__(self) -> str:
        return f"Bot({self._label!r})"

    @property
    def label(self) -> str:
        return self._label

    def snapshot(self) -> Snapshot:
        """Return everything at one moment. Unlike the properties, it never raises `NotInWorldError`."""
        return from_json(Snapshot, self._order("snapshot").data)

    @property
    def state(self) -> StateName:
        """The account's state, as in `farm status`."""
        return self.snapshot().state

    @property
    def in_world(self) -> bool:
        return self.snapshot().in_world

    @property
    def character(self) -> Character:
        """The character that plays. Raises `NotInWorldError`."""
        return self._present(self.snapshot().character)

    @property
    def vitals(self) -> Vitals:
        """Health, stamina and mana, a few seconds old at most. Raises `NotInWorldError`."""
        return self._present(self.snapshot().vitals)

    @property
    def place(self) -> Place:
        """Where the character is, or was a few seconds ago. Raises `NotInWorldError`."""
        return self._present(self.snapshot().place)

    @property
    def options(self) -> Mapping[OptionName, bool]:
        """Every character option. Raises `NotInWorldError`."""
        return cast("Mapping[OptionName, bool]", self._present(self.snapshot().options or None))

    @property
    def nearby(self) -> tuple[Nearby, ...]:
        """What is in view, nearest first. Raises `NotInWorldError`."""
        return self._present(self.look() or None).nearby

    @property
    def fellowship(self) -> Fellowship | None:
        return self.snapshot().fellowship

    @property
    def allegiance(self) -> Allegiance | None:
        return self.snapshot().allegiance

    @property
    def play(self) -> Play:
        """The duty, the action and the problem, a few seconds old at most."""
        return self.snapshot().play

    @overload
    def wait_for(
        self, kind: type[E], predicate: Callable[[E], object] | None = None, timeout: float | None = None
    ) -> E | None: ...

    @overload
    def wait_for(
        self, kind: str, predicate: Callable[[Any], object] | None = None, timeout: float | None = None
    ) -> Event | None: ...

    def wait_for(
        self,
        kind: str | type[Event],
        predicate: Callable[[Any], object] | None = None,
        timeout: float | None = None,
    ) -> Event | None:
        """Take this account's oldest such event that has not been handed out. None if none comes in time.

        An answer that came before the call is found too, so asking and then waiting has no race.
        """
        name = kind_of(kind)

        def wanted(event: Event) -> object:
            return (event.account, event.kind) == (self._label, name) and (not predicate or predicate(event))

        return self._link.take(wanted, timeout)

    def select_character(self, name: str) -> Result:
        return self._alone("characters.select", name=name)

    def create_character(self, name: str, build: BuildName | None = None) -> Result:
        return self._alone("characters.create", name=name, build=build)

    def delete_character(self, name: str) -> Result:
        """Delete a character. Unlike the command line, this asks for no confirmation."""
        return self._alone("characters.delete", name=name)

    def restore_character(self, name: str) -> Result:
        return self._alone("characters.restore", name=name)

    def drop(self, item: str, count: int | None = None) -> Result:
        """Drop an item, or `count` of it, on the ground."""
        return self._alone("drop", item=item, count=count)

    def swear(self, who: str) -> Result:
        """Swear allegiance to somebody in view. `who` is a label or a character's name."""
        return self._alone("allegiance.swear", who=who)

    def break_allegiance(self, who: str) -> Result:
        """Break with the patron or a vassal."""
        return self._alone("allegiance.break", who=who)

    def allegiance_info(self, who: str) -> Result:
        return self._alone("allegiance.info", who=who)

    def record_route(self, who: str, name: str) -> Result:
        """Keep the trail of `who`, a label or a character's name, until `save_route`."""
        return self._alone("route.record", who=who, name=name)

    def save_route(
        self, name: str, kind: RouteKind = "once", *, force: bool = False, discard: bool = False
    ) -> Result:
        """End a recording, and write the route's file. If that fails, the recording goes on."""
        return order(
            self._link, "route.save", {"name": name, "kind": kind, "force": force, "discard": discard}
        )[0]

    def create_fellowship(self, name: str) -> Result:
        """Found a fellowship that the farm does not manage. No configured one may want this account."""
        return self._alone("unmanaged.create", name=name)

    def recruit(self, name: str) -> Result:
        """Offer a place in the bot's fellowship, and wait up to 35 s for the answer.

        In a configured one the leader makes the offer, and the seat is taken back once it is needed.
        The game recruits by guid, so some bot must have seen the character or had a tell from it.
        """
        return self._alone("unmanaged.recruit", name=name)

    def dismiss(self, name: str) -> Result:
        """Put a member out of a fellowship that the farm does not manage."""
        return self._alone("unmanaged.dismiss", name=name)

    def _order(self, command: str, extra_time: float | None = None, /, **arguments: object) -> Result:
        return order(self._link, command, {"target": self._label, **arguments}, extra_time or 0)[0]

    def _alone(self, command: str, /, **arguments: object) -> Result:
        return order(self._link, command, {"account": self._label, **arguments})[0]

    def _present(self, value: T | None) -> T:
        if value is None:
            raise NotInWorldError(f"{self._label} has no character in the world")
        return value


class Bots(Verbs[Results]):
    """The accounts that a target picks at the time of each call. They act at once, and give a result each."""

    def __init__(self, link: Link, target: str, stagger: float = 0) -> None:
        self._link = link
        self._target = target
        self._stagger = stagger

    def __repr__(self) -> str:
        return f"Bots({self._target!r})"

    def __iter__(self) -> Iterator[Bot]:
        return (Bot(self._link, snapshot.label) for snapshot in self.snapshots())

    def __len__(self) -> int:
        return len(self.snapshots())

    def snapshots(self) -> tuple[Snapshot, ...]:
        return tuple(from_json(Snapshot, each.data) for each in self._order("snapshot"))

    def staggered(self, seconds: float) -> "Bots":
        """Return the same group, whose accounts begin `say`, `tell`, `cmd` and `recall` this long apart."""
        return Bots(self._link, self._target, seconds)

    def _order(self, command: str, extra_time: float | None = None, /, **arguments: object) -> Results:
        return order(self._link, command, {"target": self._target, **arguments}, extra_time or 0)

    def _do(self, command: Command) -> Results:
        stagger = self._stagger if command.verb.staggered else 0
        turns = stagger and stagger * len(self)
        return self._order(command.verb.name, turns, stagger=stagger, **vars(command))
