"""Keeps a hunter to its ground: the spot, the way back to where it left its way, and the end of a hunt.

`Withdraw` stands above restocking and the search for a monster, `Regroup` between that search and the
duties that go somewhere, and `Lurk` last of all.
"""

from collections.abc import Iterator
from itertools import pairwise

from farm.play.course import JOIN_REACH
from farm.play.duties.fight import LONGEST_WAIT, busy_fellows
from farm.play.duties.loot import AT_A_CORPSE, out_of_reach, own_corpses
from farm.play.duties.restock import running_low
from farm.play.excursion import Back, Excursion, Towards
from farm.play.goals import Do, Duty, Goal, Problem, Wait, World
from farm.play.role import Hunting, Role, Routing
from farm.play.steps import Point, Route
from farm.play.targets import HIGHEST
from farm.play.tracker import SAME_PLACE
from farm.runtime.actions.approach import CLEARANCE
from farm.runtime.actions.run import Run
from farm.runtime.actions.slot import SlotState
from farm.runtime.context import Context
from farm.runtime.social.fellowship import FellowshipState
from farm.runtime.world.geography import distance, is_indoors, is_within, nearest_on_leg
from farm.runtime.world.inventory import InventoryState
from farm.runtime.world.objects import NearbyState
from farm.wire.position import Position

SEAT_TIMEOUT = 60.0
"""The seconds for which a hunter waits for its seat before it sets off."""
LOOK_INTERVAL = 0.5
"""What fellows do reaches the party, and nothing in this session says so."""


class _Camping(Duty):
    name = "hunt"

    @classmethod
    def settings(cls, role: Role) -> object:
        return role.hunt and role.hunt.party


def _way_back(world: World, hunt: Hunting) -> Iterator[Goal]:
    if Back(hunt.excursion).next_point(world.position):
        yield Do(Run(Back(hunt.excursion)))
        yield Wait("to run back to where it left its way")


class Withdraw(_Camping):
    """Keeps the hunter from beginning a fight where it should not, and takes it back to walked ground."""

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        role = world.role
        if (hunt := role.hunt) is None:
            return
        if hunt.memory.leaving_since:
            yield from _way_back(world, hunt)
            yield Wait("for its fellows to finish the last fight")
        if reason := hunt.party.stopped or self._away_from_the_spot(world, hunt):
            yield Problem(reason)
            yield from _way_back(world, hunt)
            if not (role.follow or (role.restock and role.restock.errand.trip)):
                world.reached(world.now + 10 * LOOK_INTERVAL)
                yield Wait("for a person")
        if (task := role.restock) and (task.errand.trip or running_low(task.table, world[InventoryState])):
            yield from _way_back(world, hunt)

    def _away_from_the_spot(self, world: World, hunt: Hunting) -> str | None:
        """With no route and no leader to follow, the spot is where the fellowship's leader stands."""
        role, party, memory = world.role, hunt.party, hunt.memory
        if role.restock and role.restock.errand.trip:
            return None
        fellowship, start = world[FellowshipState].current, hunt.excursion.start(world.position)
        leads = not hunt.seat or (fellowship is not None and fellowship.leader == world.guid)
        if role.follow or role.route or hunt.settings.route:
            party.spot = None if leads else party.spot
            return None
        if leads and not (memory.astray and party.spot):
            party.spot = start
        if party.spot is None or is_within(start, party.spot, hunt.settings.radius):
            memory.astray = False
            return None
        if memory.astray:
            return "has died, and no route leads back to the spot; give `hunt` a `route` from the lifestone"
        return f"is not within {hunt.settings.radius:.0f} m of the spot where the fellowship's leader stands"


class Regroup(_Camping):
    """Takes the hunter back the way it came, and holds its route while fellows at hand are busy."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._began = self._free_at = context.now
        self._searched: Position | None = None
        """A place from which no route was near. A route can have thousands of points."""

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        if (hunt := world.role.hunt) is None:
            return
        yield from _way_back(world, hunt)
        if (routing := world.role.route) is None:
            return
        yield from self._onto_the_route(world, hunt, routing)
        if routing.bookmark.finished:
            return
        fellowship = world[FellowshipState].current
        if hunt.seat and not fellowship and not world.reached(self._began + SEAT_TIMEOUT):
            yield Wait(f"for its seat in {hunt.seat}")
        if not (busy := busy_fellows(world, hunt.party)):
            self._free_at = world.now
        elif world.now < self._free_at + LONGEST_WAIT:
            world.reached(world.now + LOOK_INTERVAL)
            yield Wait(f"for {', '.join(busy)}")

    def _onto_the_route(self, world: World, hunt: Hunting, routing: Routing) -> Iterator[Goal]:
        """A restart of the farm or the server can leave a hunter on its ground with no record of the way."""
        here, bookmark = world.position, routing.bookmark
        if world[SlotState].running is not None:
            # During a run the bookmark is ahead of the position that was last reported.
            return
        if bookmark.at and is_within(here, bookmark.at, JOIN_REACH if bookmark.finished else SAME_PLACE):
            hunt.memory.astray &= world.role.follow is not None
            return
        if bookmark.finished:
            bookmark.rewind()
        if here == self._searched or is_indoors(here) or hunt.memory.astray:
            return
        nearest = _nearest_spot(routing.route, here)
        is_near = nearest and JOIN_REACH < distance(here, nearest) <= hunt.settings.radius + JOIN_REACH
        if nearest and is_near and _is_clear(world, nearest):
            yield Do(Run(Towards(Excursion(), lambda _: nearest, 0)))
        self._searched = here


def _nearest_spot(route: Route, here: Position) -> Position | None:
    """On its outdoor legs, unless that is their start: a route mostly begins among buildings."""
    legs = [
        (start.position, end.position)
        for start, end in pairwise(route.steps)
        if isinstance(start, Point) and isinstance(end, Point)
        if not (is_indoors(start.position) or is_indoors(end.position))
    ]
    spots = (nearest_on_leg(*leg, here) for leg in legs)
    nearest = min(spots, key=lambda spot: distance(here, spot), default=None)
    is_start = nearest and route.kind == "once" and distance(nearest, legs[0][0]) <= JOIN_REACH
    return None if is_start else nearest


def _is_clear(world: World, there: Position) -> bool:
    return abs(world.position.origin[2] - there.origin[2]) <= HIGHEST and all(
        distance(each.position, nearest_on_leg(world.position, there, each.position)) >= CLEARANCE
        for each in world[NearbyState].objects.values()
        if each.is_closed_door or each.fires_on_touch
    )


class Lurk(_Camping):
    """Says why a hunter that has nothing to do stands still."""

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        if (hunt := world.role.hunt) is None:
            return
        for body in own_corpses(world):
            corpse = hunt.party.corpses.see(body, world.now)
            if not corpse.left_by and (reason := out_of_reach(world, hunt, body, AT_A_CORPSE)):
                yield Problem(f"cannot recover its corpse: {reason}")
        yield Wait(f"for a monster to hunt within {hunt.settings.radius:.0f} m")
