"""Carries out `map`: what lies round a character, for `farm top` to draw."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import hypot

from farm.model.commands.world import Look
from farm.planning.account import PlannedAccount
from farm.play.course import stays_put
from farm.play.role import Role
from farm.play.steps import Leap, Point, Step
from farm.requests.declaring import PLAYED_TARGET, request
from farm.requests.runner import RequestRunner, Task, done, failed
from farm.runtime.world.geography import global_metres
from farm.runtime.world.objects import NearbyObject, NearbyState
from farm.runtime.world.position import NO_POSITION, PositionState
from farm.wire.position import Position

RANGE = 400.0
MAX_OBJECTS = 256
MAX_STEPS = 2000
"""Of a trail the newest, and of a route those round the character's place. This runs on the dispatcher."""

_Offset = tuple[float, float, float]


@request("map", PLAYED_TARGET)
def surroundings(runner: RequestRunner, bot: PlannedAccount) -> Task:
    """Report the objects round each character, and its trail or route, in metres east, north and up of it."""
    # Any command's answer brings a fresh snapshot. Positions are otherwise up to 2 s old.
    looked = yield from runner.do(bot, Look())
    if not looked.ok:
        return looked
    if (here := bot.snapshot[PositionState].position) is None:
        return failed(NO_POSITION)
    nearby = [(_offset(each.position, here), each) for each in bot.snapshot[NearbyState].objects.values()]
    nearby.sort(key=lambda each: hypot(*each[0]))
    leader = bot.snapshot[NearbyState].player(bot.role.follow.leader) if bot.role.follow else None
    fellows = {each.guid for each in bot.fellowship.view.fellows} if bot.fellowship else set()

    def kind(thing: NearbyObject) -> str:
        return "leader" if thing is leader else "fellow" if thing.guid in fellows else thing.kind

    objects = [
        {"name": each.name, "kind": kind(each), "at": at}
        for at, each in nearby[:MAX_OBJECTS]
        if hypot(*at) <= RANGE
    ]
    runs = (list(filter(None, run)) for _, run in groupby(_offsets(_steps(bot.role), here), key=bool))
    lines = [run for run in runs if any(hypot(*at) <= RANGE for at in run)]
    return done(bot.name, objects=objects, lines=lines)


def _steps(role: Role) -> Sequence[Step]:
    if role.route:
        first = max(0, (role.route.bookmark.next or 0) - MAX_STEPS // 2)
        return role.route.route.steps[first : first + MAX_STEPS]
    trails = [role.follow.trail] if role.follow else role.listens
    return trails[0].since(trails[0].end - MAX_STEPS) if trails else ()


def _offsets(steps: Sequence[Step], here: Position) -> Iterator[_Offset | None]:
    """Yield each place that the steps come to, and None where they do not go on over the ground."""
    for step in steps:
        match step:
            case Point(position=place) | Leap(landing=place):
                yield _offset(place, here)
            case _ if not stays_put(step):
                yield None


def _offset(place: Position, here: Position) -> _Offset:
    east, north, up = (
        round(a - b, 1) for a, b in zip(global_metres(place), global_metres(here), strict=True)
    )
    return east, north, up
