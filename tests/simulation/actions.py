"""The rules for walks, oaths and recalls, judged by what the server does."""

from collections import defaultdict
from functools import partial
from math import dist, inf
from typing import NamedTuple
from unittest.mock import patch

from farm.sim import dispatch
from farm.sim.play import reports, travel
from farm.sim.social import hierarchy
from farm.sim.world.entities import StampKind
from farm.wire import recalls
from farm.wire.allegiance import AllegianceSwear
from farm.wire.login import PingRequest
from farm.wire.movement import AutonomousPosition
from farm.wire.position import Position
from tests.simulation.witness import tapping

_ROUNDING = 0.02
_PLACES = {
    travel.RECALLS[recalls.RecallToLifestone]: "lifestone",
    travel.RECALLS[recalls.RecallToMarketplace]: "marketplace",
    travel.RECALLS[recalls.RecallToHouse]: "house",
    travel.RECALLS[recalls.RecallToHometown]: "hometown",
    travel.RECALLS[recalls.RecallToMansion]: "mansion",
}


class Landing(NamedTuple):
    """A teleport that a recall has caused."""

    at: float
    place: str
    position: Position


class ActionWitness:
    """Tells `accuse` of a broken rule, and `on_step` of each player that takes a step."""

    def __init__(self, clock, figures, accuse, on_step):
        self._clock = clock
        self._figures = figures
        self._accuse = accuse
        self._on_step = on_step
        self._landings = defaultdict(list)
        """By login: those that no result has claimed yet."""
        # By guid.
        self._pinged_at, self._teleported_at = defaultdict(lambda: inf), defaultdict(lambda: -inf)

    def __enter__(self):
        self._taps = tapping(
            [
                (reports, "_take_report", self._step_is_taken),
                (travel, "_finish_recall", self._recall_ends),
                (travel, "teleport", self._teleport),
                (hierarchy, "link", self._oath_holds),
            ]
        )
        rules = {
            AutonomousPosition: self._step_arrives,
            AllegianceSwear: self._oath_arrives,
            PingRequest: self._ping_arrives,
        }
        tapped = {kind: partial(tap, dispatch.IN_WORLD[kind]) for kind, tap in rules.items()}
        self._taps.enter_context(patch.dict(dispatch.IN_WORLD, tapped))
        return self

    def __exit__(self, *_):
        self._taps.close()

    def check_arrival(self, login, place, asked_at, reported):
        """For a recall that was reported to have arrived at the `reported` spot."""
        landings = self._landings[login]
        for landing in landings:
            there = dist(landing.position.origin, [reported[axis] for axis in "xyz"]) < _ROUNDING
            if (
                there
                and (landing.place, landing.position.cell) == (place, reported["cell"])
                and landing.at > asked_at
            ):
                landings.remove(landing)
                self._figures["recalls reported as arrived"] += 1
                return
        self._accuse("an arrival is the recall's", f"no recall took {login} to the {place} at {reported}")

    def _step_arrives(self, report, shard, player, action):
        self._check_idle(player, "a step")
        self._figures["steps"] += 1
        others = (each for each in shard.world.players.values() if each is not player)
        self._figures["steps off another's spot"] += any(_same_spot(player, each) for each in others)
        report(shard, player, action)
        self._on_step(player)

    def _step_is_taken(self, take, shard, player):
        if player.report:
            self._check_idle(player, "a step that was sent before the recall")
        take(shard, player)

    def _oath_arrives(self, swear, shard, player, action):
        self._check_idle(player, "an oath")
        spoiled = player.character.spoiled_facings
        swear(shard, player, action)
        if player.character.spoiled_facings == spoiled:
            return
        if (
            max(self._teleported_at[player.guid], self._teleported_at[action.guid])
            >= self._pinged_at[player.guid]
        ):
            # See "Limits" in docs/reference/reliability.md.
            self._figures["teleported onto one spot while an oath was on its way"] += 1
        else:
            self._accuse("no facing is spoilt", f"{player.name} swore on its patron's spot")

    def _ping_arrives(self, ping, shard, player, action):
        self._pinged_at[player.guid] = self._clock.time
        ping(shard, player, action)

    def _teleport(self, teleport, shard, player, destination, **how):
        self._teleported_at[player.guid] = self._clock.time
        teleport(shard, player, destination, **how)

    def _check_idle(self, player, what):
        if player.recalling:
            self._accuse("one action at a time", f"{what} came from {player.name}, who is recalling")

    def _recall_ends(self, finish, shard, player, kind, start):
        teleports = player.stamp(StampKind.TELEPORT)
        finish(shard, player, kind, start)
        if player.stamp(StampKind.TELEPORT) != teleports:
            landing = Landing(self._clock.time, _PLACES[kind], player.position)
            self._landings[player.character.account.login].append(landing)
        elif player.online:
            self._figures["recalls spoilt on the way"] += 1

    def _oath_holds(self, link, vassal, patron):
        self._figures["oaths sworn"] += 1
        link(vassal, patron)


def _same_spot(one, other):
    return (one.position.cell, one.position.origin) == (other.position.cell, other.position.origin)
