"""The duties of emptying corpses: the character's own, and those of its fellowship's kills.

See docs/internals/protocol/items.md, section 5. Whatever goes wrong, a corpse gets only a few tries.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from math import inf
from typing import Self

from farm.loot.profile import Profile
from farm.model.commands.verb import Command
from farm.model.events import ItemsLooted
from farm.model.names import same_name
from farm.model.skills import AttributeId
from farm.play.corpses import Corpse
from farm.play.excursion import Towards
from farm.play.goals import Do, Duty, Goal, Problem, Wait, World
from farm.play.looting import Picker
from farm.play.role import Hunting, Role
from farm.play.wielding import Equip
from farm.runtime.actions.approach import obstacle
from farm.runtime.actions.carry import PickUp
from farm.runtime.actions.corpse import CloseCorpse, OpenCorpse
from farm.runtime.actions.give import GiveItem, HandOver, Receiver
from farm.runtime.actions.run import Run
from farm.runtime.actions.use_item import Appraise
from farm.runtime.context import Context
from farm.runtime.signals import Outcome, RefusedError, Tally
from farm.runtime.social.fellowship import FellowshipState
from farm.runtime.world.appraisals import AppraisalsState
from farm.runtime.world.geography import are_connected, distance
from farm.runtime.world.inventory import SPARE_SLOTS, InventoryState, Item
from farm.runtime.world.objects import NearbyObject, NearbyState
from farm.runtime.world.skills import SkillsState

MAX_TRIES = 3
"""For opening a corpse, and for taking one item."""
AT_A_CORPSE, AT_THE_MULE = 1.5, 0.6
"""The metres from which the server orders no walk."""
BEYOND_THE_RADIUS = 5.0
"""A monster that was fought from the edge of the radius falls up to these metres outside it."""
DYING = 6.0
"""The seconds after a kill within which its corpse appears."""
CAN_WAIT = 120.0
"""The seconds for which a healer leaves a corpse during a fight. With more, some rot in a long one."""
LEASH = 20.0
"""The metres from a leader who is under way, within which a follower stops for a corpse."""
FEW_SLOTS = 10
"""With no more free slots than these, the mule comes before the next corpse."""
PROBLEM_LASTS = 60.0

_SLACK = 0.2
_MOST_FAILURES = 1024
_DESCRIPTION = 16
_KILLED_BY = re.compile(r"Killed by \+?([^.]+)\.")
_RARE = "generated a rare item"
_COINS = "Pyreal"


class LootTaken(Tally):
    """So many more stacks have been picked up, with their value and their amounts by name."""

    count: int
    value: int
    names: Mapping[str, int]

    def replacing(self, older: Self) -> Self:
        names = dict(Counter(older.names) + Counter(self.names))
        return type(self)(older.count + self.count, older.value + self.value, names)

    @property
    def event(self) -> ItemsLooted:
        return ItemsLooted(self.count, self.value, self.names)


class GoTo(Goal):
    """Run straight up to something, by a way that the hunter can retrace."""

    guid: int
    within: float

    def next_action(self, world: World) -> Command:
        hunt, there = world.role.hunt, world[NearbyState].objects[self.guid].position
        if hunt is None:
            raise RuntimeError("the role has no hunt")
        return Run(Towards(hunt.excursion, lambda _: there, self.within))


def out_of_reach(world: World, hunt: Hunting, what: NearbyObject, within: float) -> str | None:
    """Why the hunter may not run up to something."""
    centre, radius = hunt.centre(world.position), hunt.settings.radius
    if (
        not are_connected(centre, what.position)
        or distance(centre, what.position) > radius + BEYOND_THE_RADIUS
    ):
        return f"{what.name} is beyond the radius of {radius:.0f} m"
    return obstacle(world.position, what, within, world[NearbyState].objects.values(), furthest=inf)


def own_corpses(world: World) -> list[NearbyObject]:
    """The character's own corpses that are in view."""
    name = f"Corpse of {world.name.lstrip('+')}"
    return [
        each for each in world[NearbyState].objects.values() if each.name == name and each.kind == "corpse"
    ]


def _step_up(world: World, what: NearbyObject, within: float) -> GoTo | None:
    return GoTo(what.guid, within) if distance(world.position, what.position) > within + _SLACK else None


def _stands_by(world: World, hunt: Hunting) -> bool:
    """Whether fellows who fight may need a heal. Neither a turn to a corpse nor a pick-up can be ended."""
    healing = world.role.heal
    return bool(healing and healing.fellows) and not world.reached(hunt.party.fights_until)


class _Emptying(Duty):
    """Runs up to a corpse, opens it, takes what it wants, and closes it."""

    spare = SPARE_SLOTS

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._at: tuple[NearbyObject, Corpse] | None = None
        self._failures = Counter[int]()
        """By the guid of a corpse or an item."""
        self._taking: Item | None = None
        self._leaves = False
        """Whether something that is wanted stays in the open corpse."""
        self._trouble = -inf, ""
        """When something was last left behind, and why."""

    def wants(self, item: Item, world: World) -> bool | Goal:  # noqa: ARG002
        """Whether to take it, or what to do to find that out."""
        return True

    def took(self, item: Item) -> None:
        """The item is in the packs."""

    def _problems(self, world: World) -> Iterator[Problem]:
        if not world.reached(self._trouble[0] + PROBLEM_LASTS):
            yield Problem(self._trouble[1])

    def _empty(self, world: World, body: NearbyObject, corpse: Corpse) -> Goal:
        if len(self._failures) > _MOST_FAILURES:
            self._failures.clear()
        self._at, inventory = (body, corpse), world[InventoryState]
        if step := _step_up(world, body, AT_A_CORPSE):
            return step
        if inventory.opened != body.guid:
            return Do(OpenCorpse(body.guid))
        self._leaves = False
        for item in [each for each in inventory.in_sight.values() if each.container == body.guid]:
            if self._failures[item.guid] >= MAX_TRIES:
                self._leaves = True
            elif isinstance(wanted := self.wants(item, world), Goal):
                return wanted
            elif wanted and (lack := self._lack_of_room(item, world)):
                self._leaves, self._trouble = True, (world.now, lack)
            elif wanted:
                self._taking = item
                return Do(PickUp(item.guid, self.spare))
        return Do(CloseCorpse(body.guid))

    def _lack_of_room(self, item: Item, world: World) -> str | None:
        inventory = world[InventoryState]
        if item.burden > inventory.burden_left(world[SkillsState].attribute(AttributeId.STRENGTH)):
            return f"too burdened to take {item.name}"
        if not any(each.room_for(item) >= item.amount for each in inventory.of_class(item.class_id)):
            try:
                inventory.pack_for(item, self.spare)
            except RefusedError as refusal:
                return str(refusal)
        return None

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:  # noqa: ARG002
        if self._at is None:
            return
        (body, corpse), me = self._at, self.context.guid
        match action:
            case CloseCorpse():
                corpse.done, self._at = not self._leaves, None
                corpse.leave(me)
            case PickUp() if outcome.ok and self._taking:
                self.took(self._taking)
                # A fight may come before the corpse is closed, and no fellow need run to it then.
                in_sight = self.context.state(InventoryState).in_sight.values()
                corpse.done = not any(
                    each.container == body.guid and each.guid != self._taking.guid for each in in_sight
                )
            case OpenCorpse() if outcome.data.get("in_use"):
                # A fellow was called to a fight, and has it open still.
                corpse.claim(0, self.context.now)
            case OpenCorpse() if outcome.data.get("no_right") and not corpse.killer_only:
                corpse.killer_only, corpse.claimed_until = True, -inf
            case OpenCorpse(guid) | PickUp(guid) | Appraise(guid) if not outcome.ok:
                self._failures[guid] += 1
                if self._failures[guid] >= MAX_TRIES and body.guid in self.context.state(NearbyState).objects:
                    self._trouble = self.context.now, f"gave up at {body.name}: {outcome.detail}"
                    if guid == body.guid:
                        corpse.leave(me)

    def backoff(self, goal: Goal, outcome: Outcome, failures: int) -> float:
        return super().backoff(goal, outcome, failures) if self._at is None else 1.0


class Recover(_Emptying):
    """Takes everything from the character's own corpse once that is within the radius, and puts it on."""

    name = "recover"
    spare = 0

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._found: set[int] = set()
        """What it has taken, and not yet put on."""

    @classmethod
    def settings(cls, role: Role) -> object:
        return role.hunt and role.hunt.party

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        if (hunt := world.role.hunt) is None or hunt.party.stopped or hunt.memory.leaving_since:
            return
        for body in own_corpses(world):
            corpse = hunt.party.corpses.see(body, world.now)
            if corpse.left_by and not corpse.done and world.reached(self._trouble[0] + PROBLEM_LASTS):
                # It holds the character's dearest things, so it is never given up for good.
                corpse.left_by.clear()
                self._failures.clear()
            if world.guid not in corpse.left_by and not out_of_reach(world, hunt, body, AT_A_CORPSE):
                yield self._empty(world, body, corpse)
                yield Wait(f"to try {body.name} again")
            elif world.guid in corpse.left_by and not corpse.done and self._trouble[1]:
                yield Problem(f"its corpse is not empty: {self._trouble[1]}")
        self._at = None
        hunt.memory.recovered(self._found)
        for guid in sorted(self._found & hunt.memory.worn & world[InventoryState].items.keys()):
            yield Equip(guid)

    def took(self, item: Item) -> None:
        self._found.add(item.guid)

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:
        super().ended(goal, action, outcome)
        if isinstance(goal, Equip):
            self._failures[goal.item] += not outcome.ok
            if (outcome.ok and goal.ends_with(action)) or self._failures[goal.item] >= MAX_TRIES:
                self._found.discard(goal.item)


class Loot(_Emptying):
    """Loots the fellowship's own kills, the nearest first, and then hands the loot to the mule."""

    name = "loot"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._picker: Picker | None = None
        self._role = Role()

    @classmethod
    def settings(cls, role: Role) -> object:
        return role.hunt and role.hunt.loot and (role.hunt.party, role.hunt.loot)

    def goals(self, world: World) -> Iterator[Goal | Problem]:
        self._role = role = world.role
        if (hunt := role.hunt) is None or hunt.memory.leaving_since:
            return
        if not isinstance(hunt.loot, Profile):
            yield Problem(str(hunt.loot))
            return
        self._picker = self._picker or Picker(self.context, hunt.loot)
        if role.restock and role.restock.errand.trip:
            return
        inventory = world[InventoryState]
        if hunt.memory.pieces and not inventory.opened and sum(inventory.free_slots.values()) <= FEW_SLOTS:
            self._at = None
            yield from self._hand_over(world, hunt, pressing=True)
        yield from self._problems(world)
        for body, corpse in self._corpses(world, hunt):
            corpse.claim(world.guid, world.now)
            if corpse.killer is None:
                self._at = body, corpse
                yield Do(Appraise(body.guid))
            else:
                yield self._empty(world, body, corpse)
            yield Wait(f"to try {body.name} again")
        self._at = None
        kills = hunt.party.kills
        dying = kills and kills[-1].guid in world[NearbyState].objects
        if dying and not self._must_keep_up(world) and not world.reached(kills[-1].at + DYING):
            yield Wait(f"for the corpse of {kills[-1].name}")
        if not _stands_by(world, hunt):
            yield from self._hand_over(world, hunt, pressing=False)

    def keeps(self, goal: Goal, world: World) -> bool:
        if self._at:
            self._at[1].claim(world.guid, world.now)
        return not isinstance(goal, GoTo) or goal.guid in world[NearbyState].objects

    def _must_keep_up(self, world: World) -> bool:
        head = world.role.follow and world.role.follow.trail.head
        return bool(head and world.keeping_up_with and distance(world.position, head) > LEASH)

    def _corpses(self, world: World, hunt: Hunting) -> Iterator[tuple[NearbyObject, Corpse]]:
        """Those that are this looter's to go to: the one that it is at, and then the nearest."""
        here, found = world.position, []
        for body in world[NearbyState].objects.values():
            if body.kind == "corpse":
                corpse = hunt.party.corpses.see(body, world.now)
                if (
                    (not corpse.done or world[InventoryState].opened == body.guid)
                    and world.guid not in corpse.left_by
                    and self._is_ours(world, body, corpse)
                ):
                    is_new = not (self._at and self._at[1] is corpse)
                    found.append((is_new, distance(here, body.position), body.guid, body, corpse))
        for *_, body, corpse in sorted(found) if found and not self._must_keep_up(world) else ():
            # Nobody else can use a corpse that this looter has open, whoever has claimed it since.
            is_open = world[InventoryState].opened == body.guid
            if not is_open and _stands_by(world, hunt) and not world.reached(corpse.found_at + CAN_WAIT):
                continue
            is_free = is_open or corpse.looter == world.guid or world.reached(corpse.claimed_until)
            if is_free and not out_of_reach(world, hunt, body, AT_A_CORPSE):
                yield body, corpse

    def _is_ours(self, world: World, body: NearbyObject, corpse: Corpse) -> bool:
        """Whether the character or a fellow has killed it, or that is not yet known."""
        if corpse.killer is None:
            if (appraisal := world[AppraisalsState].by_guid.get(body.guid)) is None:
                return True
            text = (appraisal.strings or {}).get(_DESCRIPTION, "")
            corpse.killer = match[1] if (match := _KILLED_BY.match(text)) else ""
            corpse.killer_only, corpse.claimed_until = _RARE in text, -inf
        fellowship = world[FellowshipState].current
        fellows = [each.name.lstrip("+") for each in fellowship.members.values()] if fellowship else []
        me = world.name.lstrip("+")
        if any(body.name == f"Corpse of {name}" for name in (me, *fellows)):
            return False
        return any(same_name(corpse.killer, name) for name in (me, *([] if corpse.killer_only else fellows)))

    def wants(self, item: Item, world: World) -> bool | Goal:
        if self._picker is None:
            return False
        if self._picker.needs_appraisal(world, item):
            return Do(Appraise(item.guid))
        takes = self._picker.takes(world, item)
        if takes and not item.stacks:
            # Now, since a death or a relog can hide the end of a pick-up that has worked.
            self._set_aside(item)
        return Wait(f"for the loot profile to judge {item.name}") if takes is None else takes

    def took(self, item: Item) -> None:
        self.context.counters.items_looted += 1
        self.context.publish(LootTaken(1, item.value, {item.name: item.amount}))
        self._set_aside(item)

    def _set_aside(self, item: Item) -> None:
        hunt, restock = self._role.hunt, self._role.restock
        kept = (_COINS, *(name for name, _ in restock.table.items)) if restock else ()
        if hunt and hunt.mule and not any(same_name(item.name, name) for name in kept):
            hunt.memory.looted(item)

    def ended(self, goal: Goal, action: Command, outcome: Outcome) -> None:
        super().ended(goal, action, outcome)
        hunt, items = self._role.hunt, self.context.state(InventoryState).items
        if hunt and isinstance(goal, Deliver) and outcome.data.get("attuned") and goal.item in items:
            hunt.memory.keep(items[goal.item])

    def _hand_over(self, world: World, hunt: Hunting, *, pressing: bool) -> Iterator[Goal | Problem]:
        """A mule that is elsewhere is a problem only once the packs are nearly full."""
        mule, memory = hunt.mule, hunt.memory
        if not (mule and (memory.pieces or memory.stacked)) or self._must_keep_up(world):
            return
        name = mule.name or mule.label if isinstance(mule, Receiver) else mule
        seen = world[NearbyState].player(name)
        away = out_of_reach(world, hunt, seen, AT_THE_MULE) if seen else f"{name} is not in view"
        if away or seen is None:
            yield from [Problem(f"the packs are nearly full, and {away}")] * pressing
            return
        for item, amount in memory.for_the_mule(world[InventoryState]):
            if isinstance(mule, Receiver) and (refusal := mule.obstacle(item)):
                yield Problem(refusal)
            else:
                yield Deliver(item.guid, amount, mule if isinstance(mule, Receiver) else seen.guid)


class Deliver(Goal):
    """Run up to the mule, which is one of the farm's own or somebody else's guid, and give it this."""

    item: int
    amount: int
    to: Receiver | int

    def next_action(self, world: World) -> Command:
        to = self.to
        mule = world[NearbyState].objects.get(to.guid if isinstance(to, Receiver) else to)
        if mule and (step := _step_up(world, mule, AT_THE_MULE)):
            return step.next_action(world)
        if isinstance(to, Receiver):
            return HandOver(self.item, to, self.amount)
        return GiveItem(self.item, to, self.amount)

    def ends_with(self, action: Command) -> bool:
        return not isinstance(action, Run)
