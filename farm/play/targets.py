"""Sorts the monsters in a hunter's view. See docs/internals/protocol/combat.md, section 8."""

from math import inf
from typing import NamedTuple

from farm.model.names import same_name
from farm.play.fighting import may_harm
from farm.play.goals import World
from farm.play.party import LEFT_ALONE, Kill, Urgency
from farm.play.role import Hunting
from farm.runtime.social.fellowship import FellowshipState
from farm.runtime.world.fights import AIM_LASTS, FightsState
from farm.runtime.world.geography import are_connected, distance, is_within, same_ground
from farm.runtime.world.objects import NearbyObject, NearbyState

WAKING = 5.0
"""The seconds within which a monster that has woken shows whom it goes for."""
LONGEST_CHASE = 96.0
"""The metres at which a monster gives up."""
HIGHEST = 3.0
"""The metres above or below beyond which a monster is taken to be on another floor."""
ROUND_A_CORNER = 10.0
"""Indoors, a monster in another cell is sought only within these metres, as most are behind walls."""


class Target(NamedTuple):
    """A monster that the hunter may attack. The best sorts first."""

    urgency: Urgency
    metres: float
    guid: int
    named: bool


class Survey:
    """One look round: the `targets`, and the `reasons` for leaving others that a user would ask about."""

    def __init__(self, world: World, hunt: Hunting) -> None:
        self._world, self._hunt, self._party = world, hunt, hunt.party
        self._objects, self._fights = world[NearbyState].objects, world[FightsState]
        self._here = world.position
        self.centre = hunt.centre(self._here)
        self.targets: list[Target] = []
        self.reasons: list[str] = []
        self._urgencies: dict[int, Urgency] = {}
        self._strangers: set[int] = set()
        """The monsters that are a stranger's."""
        self._party.tidy(world.now)
        self._friends = self._find_friends()
        self._read_aims()
        for guid in [*self._party.struck_at, self._party.target or 0]:
            if fallen := self._fights.dead.get(guid):
                self._party.killed(Kill(guid, *fallen))
        for each in self._objects.values():
            if each.is_creature and not each.is_player:
                self._judge(each)
        self.targets.sort()

    def _find_friends(self) -> set[int]:
        world, party = self._world, self._party
        fellowship, follow = world[FellowshipState].current, world.role.follow
        friends = {world.guid, *party.hunters, *(fellowship.members if fellowship else ())}
        mule = self._hunt.mule
        names = follow and follow.leader, mule if isinstance(mule, str) else mule and mule.name
        friends.update(seen.guid for name in names if name and (seen := world[NearbyState].player(name)))
        return friends

    def _read_aims(self) -> None:
        world, party = self._world, self._party
        persons_blows = {}
        for guid, aim in self._fights.aims.items():
            if world.now >= aim.at + AIM_LASTS:
                continue
            by, on = self._player(guid), self._player(aim.target)
            if bool(by) == bool(on):
                continue
            monster = aim.target if by else guid
            if (by or on) not in self._friends:
                self._strangers.add(monster)
            elif on:
                self._urgencies[monster] = Urgency.ATTACKS_A_FELLOW
                if aim.swinging and monster in party.bans and party.bans[monster].at < aim.at:
                    del party.bans[monster]
            elif by not in party.hunters:
                persons_blows[monster] = aim.at
        self._strangers -= party.struck_at.keys()
        for monster in (
            each for each in persons_blows.keys() - self._strangers if each not in self._fights.dead
        ):
            self._urgencies.setdefault(monster, Urgency.FOUGHT_BY_A_PERSON)
            party.struck_at[monster] = max(persons_blows[monster], party.struck_at.get(monster, 0))

    def _player(self, guid: int) -> int:
        """The player that this is, or whose pet it is, or 0."""
        seen = self._objects.get(guid)
        if guid == self._world.guid or (seen and seen.is_player):
            return guid
        return seen.pet_owner if seen else 0

    def _judge(self, monster: NearbyObject) -> None:
        world, party, settings, guid = self._world, self._party, self._hunt.settings, monster.guid
        urgency, here = self._urgencies.get(guid, Urgency.NEAREST), self._here
        metres = distance(here, monster.position)
        if metres > 2 * settings.radius + ROUND_A_CORNER or not are_connected(here, monster.position):
            return
        if self._wakes_for_a_friend(monster) and self._is_about(monster, metres):
            urgency = Urgency.ATTACKS_A_FELLOW
        pressing = urgency < Urgency.NEAREST or guid == party.target
        named = any(same_name(monster.name, name) for name in settings.only)
        if not ((pressing or self._is_about(monster, metres)) and may_harm(world, guid, named=named)):
            return
        if why := self._why_not(monster):
            party.give_up(guid)
            if urgency is Urgency.ATTACKS_A_FELLOW:
                self.reasons.append(f"{monster.name} attacks a fellow, but {why}")
        elif ban := party.bans.get(guid):
            world.reached(ban.at + LEFT_ALONE)
            self.reasons.append(f"{monster.name} is left alone for {LEFT_ALONE:.0f} s: {ban.reason}")
        else:
            held = party.urgency if guid == party.target else urgency
            self.targets.append(Target(min(urgency, held), metres, guid, named))

    def _wakes_for_a_friend(self, monster: NearbyObject) -> bool:
        """Whether it has just woken, and there is nobody else whom it could be after."""
        woke_at = self._fights.woken.get(monster.guid, -inf)
        if self._world.now >= woke_at + WAKING or monster.guid in self._fights.aims:
            return False
        return not any(
            (player := self._player(guid))
            and player not in self._friends
            and is_within(monster.position, each.position, LONGEST_CHASE)
            for guid, each in self._objects.items()
        )

    def _is_about(self, monster: NearbyObject, metres: float) -> bool:
        """Whether a monster that nobody fights is on the hunter's ground."""
        here, there = self._here, monster.position
        return (
            distance(self.centre, there) <= self._hunt.settings.radius
            and abs(there.origin[2] - here.origin[2]) <= HIGHEST
            and (same_ground(here, there) or metres <= ROUND_A_CORNER)
        )

    def _why_not(self, monster: NearbyObject) -> str | None:
        settings = self._hunt.settings
        if settings.spares(monster.name):
            return "is in `spare`"
        if settings.only and not settings.names(monster.name):
            return "is not in `only`"
        return "a stranger is fighting it" if monster.guid in self._strangers else None
