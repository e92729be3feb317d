"""Asks a loot profile about items, for a duty and for `loot check`, without holding up other sessions."""

from dataclasses import dataclass, field
from math import inf

from farm.loot.profile import TURN, Judging, Profile, Verdict
from farm.loot.properties import Looter, Properties
from farm.model.commands.verb import Command
from farm.model.wording import counted
from farm.play.goals import World
from farm.play.role import Role
from farm.runtime.context import Context, Reply
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import RefusedError
from farm.runtime.world.appraisals import AppraisalsState
from farm.runtime.world.character import CharacterState
from farm.runtime.world.inventory import MAX_ITEMS, InventoryState, Item
from farm.runtime.world.skills import SkillsState

SHARE = 0.2
"""The most of the dispatcher's time that one profile gets, for all characters together."""
CHECK_TIMEOUT = 100.0
_MOST_DOUBTS_SHOWN = 20


class Picker:
    """One character's use of a profile. A duty keeps one, and may ask it the same again at little cost."""

    def __init__(self, context: Context, profile: Profile) -> None:
        self._context, self._profile = context, profile
        self._judged: dict[int, tuple[object, Judging]] = {}
        """By guid: what the judging depends on, and the judging."""
        self._inventory: InventoryState | None = None
        self._free_slots = 0

    def needs_appraisal(self, world: World, item: Item) -> bool:
        """Whether to appraise the item first. Without that, rules that need an appraisal do not take it."""
        return self._profile.needs_appraisals and world[AppraisalsState].of(item) is None

    def takes(self, world: World, item: Item) -> bool | None:
        """Whether to pick the item up. None is "not yet", and the arbiter then chooses again shortly."""
        if (verdict := self.verdict(world, item)) is None:
            return None
        carried = world[InventoryState].items.values()
        return verdict.takes(sum(each.amount for each in carried if each.name == item.name))

    def verdict(self, world: World, item: Item) -> Verdict | None:
        """Which rule decides. None is "not yet", as for `takes`."""
        profile, judging = self._profile, self._judging(world, item)
        while judging.verdict is None and world.reached(profile.busy_until - TURN / SHARE):
            profile.busy_until = max(profile.busy_until, world.now) + judging.take_turn() / SHARE
        return judging.verdict

    def _judging(self, world: World, item: Item) -> Judging:
        if (inventory := world[InventoryState]) is not self._inventory:
            self._inventory, self._free_slots = inventory, inventory.free_slots[inventory.main_pack]
        appraisal, skills = world[AppraisalsState].of(item), world[SkillsState]
        level = world[CharacterState].level or 0
        basis = item, appraisal, skills, level, self._free_slots, self._context.game_data
        kept = self._judged.pop(item.guid, None)
        if kept is None or kept[0] != basis:
            looter = Looter(level, self._free_slots, skills.value, skills.base, self._spell_name)
            kept = basis, Judging(self._profile, Properties(item, appraisal, looter))
        if len(self._judged) >= MAX_ITEMS:
            del self._judged[next(iter(self._judged))]
        self._judged[item.guid] = kept
        return kept[1]

    def _spell_name(self, number: int) -> str | None:
        if (data := self._context.game_data) and number in data.spell_names:
            return data.spell_names[number]
        spell = self._context.spells.get(number)
        return spell.name if spell else None


class CheckLoot(Command):
    """Say which of the profile's rules takes each possession, by the appraisals that there are."""

    profile: Profile


@dataclass(eq=False)
class _Check:
    picker: Picker
    reply: Reply
    end_by: float
    waiting: list[Item]
    judged: list[dict[str, object]] = field(default_factory=list)


class LootCheckState(State):
    """Nothing: a check's result goes to whoever has asked."""


class LootChecks(Owner[LootCheckState]):
    """Carries out one `CheckLoot` at a time. It sends nothing, so play goes on."""

    def clear(self) -> None:
        self._check: _Check | None = None
        self._judge_at = inf

    @handles(CheckLoot)
    def _begin(self, command: CheckLoot) -> None:
        if self._check:
            raise RefusedError("the character's items are being checked already")
        context = self.context
        items = sorted(context.state(InventoryState).items.values(), key=lambda item: (item.name, item.guid))
        picker = Picker(context, command.profile)
        self._check = _Check(picker, context.defer(), context.now + CHECK_TIMEOUT, items)
        self._judge_at = context.now

    @property
    def deadline(self) -> float:
        return self._judge_at

    def on_deadline(self) -> None:
        world, check = World(self.context, Role()), self._check
        self.clear()
        if check is None:
            return
        while check.waiting and (verdict := check.picker.verdict(world, check.waiting[0])):
            check.judged.append(_described(check.waiting.pop(0), verdict))
        if not check.waiting:
            check.reply.done(f"judged {counted(len(check.judged), 'item')}", items=check.judged)
        elif world.now >= check.end_by:
            check.reply.fail(f"the profile is too slow to judge every item within {CHECK_TIMEOUT:.0f} s")
        else:
            self._check, self._judge_at = check, world.wake_at


def _described(item: Item, verdict: Verdict) -> dict[str, object]:
    rule = verdict.rule
    return {
        "guid": item.guid,
        "name": item.name,
        "count": item.amount,
        "rule": rule and rule.number,
        "rule_name": rule and rule.name,
        "action": verdict.action,
        "up_to": rule and rule.up_to,
        "protected": verdict.protected,
        "cannot_judge": list(verdict.doubts[:_MOST_DOUBTS_SHOWN]),
    }
