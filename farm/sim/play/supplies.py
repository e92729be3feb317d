"""Potions, healing kits and scrolls. See docs/internals/protocol/magic.md, sections 6 and 8."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from farm.model.spells import Spell, shipped_spells
from farm.sim.play import advancement, inventory, stats
from farm.sim.world import approach, body, builds, catalogue, sight, skills
from farm.sim.world.body import Motion
from farm.sim.world.entities import Item, Player, Visible
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import Shard
from farm.wire.chat import TransientString
from farm.wire.magic import CombatMode, ForgetSpell, LayeredSpell, LearnSpell, RemoveSpell
from farm.wire.objects import UseDone, UseWithTarget
from farm.wire.player import IntProperty
from farm.wire.properties import PublicInt

DRINKING_SECONDS, SWALLOWING_SECONDS, READING_SECONDS, ROLLING_UP_SECONDS, HEALING_SECONDS = (
    1.0,
    0.3,
    2.0,
    1.0,
    2.0,
)
STANCE_SECONDS = 0.5
"""Like the others, the length of an animation: into or out of a combat mode."""

_VITALS = {2: "health", 4: "stamina", 6: "mana"}
_FREE_TO_LEARN_BELOW, _FREE_TO_LEARN_FROM, _LEARNING_MARGIN = 50, 300, 50
_EXPERT_CHANCE, _POINTS_PER_STAMINA = 0.1, 5


def use(shard: Shard, player: Player, item: Item) -> None:
    """Use one of the own items. Anything but a potion or a scroll does nothing."""
    stance = 0.0 if player.mode is CombatMode.PEACE else STANCE_SECONDS
    spell = shipped_spells().get(item.description.spell) if item.description.spell else None
    if player.busy or player.in_portal_space:
        player.send(Notice.TOO_BUSY.plain(), UseDone())
    elif item.description.behaviour & catalogue.IS_FOOD:
        body.show_pose(player, Motion.DRINK)
        drink = partial(_drink, shard, player, item)
        _occupy(shard, player, item, drink, (stance + DRINKING_SECONDS, SWALLOWING_SECONDS + stance))
    elif spell:
        body.make_peace(player)
        body.show_pose(player, Motion.READ)
        _occupy(
            shard,
            player,
            item,
            partial(_read, player, item, spell),
            (stance + READING_SECONDS, ROLLING_UP_SECONDS),
        )
    else:
        player.send(UseDone())


def use_on(shard: Shard, player: Player, action: UseWithTarget) -> None:
    """Approach somebody to use a healing kit."""
    approach.cancel(player)
    kit, patient = player.character.items.get(action.guid), sight.find(shard, player, action.target)
    if kit is None or patient is None:
        player.send(UseDone())
    elif not kit.description.behaviour & catalogue.IS_KIT:
        player.send(TransientString(text=f"Cannot use the {kit.name} with the {patient.name}"), UseDone())
    elif patient is player:
        _begin_healing(shard, player, kit, patient, True)  # noqa: FBT003
    elif player.busy:
        player.send(UseDone(error=Notice.TOO_BUSY))
    else:
        approach.reach(shard, player, patient, partial(_begin_healing, shard, player, kit, patient))


def forget(_shard: Shard, player: Player, action: RemoveSpell) -> None:
    """Take a spell out of the spellbook."""
    character = player.character
    book = dict(character.sheet.spells or {})
    if book.pop(action.spell, None):
        character.sheet = replace(character.sheet, spells=book)
        player.send(ForgetSpell(spell=LayeredSpell(spell=action.spell)))


def _occupy(
    shard: Shard, player: Player, item: Item, act: Callable[[], None], seconds: tuple[float, float]
) -> None:
    """Keep the player busy for the seconds before an item takes effect, and for those after."""

    def take_effect() -> None:
        if player.online and not player.dying and item.guid in player.character.items:
            act()
            body.show_pose(player, Motion.READY)

    def finish() -> None:
        player.occupied = False
        if player.online:
            player.send(UseDone())

    before, after = (each * shard.settings.gesture_scale for each in seconds)
    player.occupied = True
    shard.timers.after(before, take_effect)
    shard.timers.after(before + after, finish)


def _drink(shard: Shard, player: Player, potion: Item) -> None:
    vital = _VITALS[potion.kind.ints[catalogue.RESTORED_VITAL]]
    points = stats.change_vital(shard, player.character, vital, potion.kind.ints[catalogue.BOOST])
    player.send(line(f"The {potion.name} restores {points} points of your {vital.title()}."))
    inventory.consume(player.character, potion)


def _read(player: Player, scroll: Item, spell: Spell) -> None:
    character, skill = player.character, skills.SCHOOLS[spell.school]
    school, needs_skill = skills.SKILLS[skill].name, _FREE_TO_LEARN_BELOW <= spell.power < _FREE_TO_LEARN_FROM
    if spell.id in (character.sheet.spells or ()):
        player.send(line("You already know that spell!"))
    elif needs_skill and skills.training(character.sheet, skill).state < skills.TRAINED:
        player.send(line(f"You are not trained in {school}!"))
    elif needs_skill and skills.current_skill(character.sheet, skill) < spell.power - _LEARNING_MARGIN:
        player.send(line(f"You are not skilled enough in {school} to learn this spell."))
    else:
        inventory.consume(character, scroll)
        builds.teach(character, [spell.id])
        player.send(LearnSpell(spell=LayeredSpell(spell=spell.id)))
        player.send(line(f"You learn the {spell.name} spell.\n"), line("The scroll is destroyed."))


def _begin_healing(shard: Shard, player: Player, kit: Item, patient: Visible, arrived: bool, /) -> None:  # noqa: FBT001
    character = player.character
    if not arrived:
        player.send(UseDone())
    elif skills.training(character.sheet, skills.HEALING).state < skills.TRAINED:
        player.send(UseDone(error=Notice.NOT_TRAINED_IN_HEALING))
    elif player.busy or player.in_portal_space:
        player.send(UseDone(error=Notice.TOO_BUSY))
    elif not isinstance(patient, Player) or patient.in_portal_space:
        player.send(UseDone(error=Notice.CANNOT_HEAL_THAT))
    elif player.flight:
        player.send(UseDone(error=Notice.IN_THE_AIR))
    elif patient.character.killer_status not in {0, character.killer_status}:
        player.send(Notice.OTHER_KIND_OF_KILLER.about(patient.name), UseDone())
    elif not (missing := patient.character.missing("health")):
        player.send(Notice.AT_FULL_HEALTH.about(patient.name), UseDone())
    elif patient.dying:
        player.send(UseDone())
    else:
        body.show_gesture(player, Motion.HEAL_SELF if patient is player else Motion.HEAL_OTHER)
        _occupy(
            shard, player, kit, partial(_heal, shard, player, kit, patient, missing), (HEALING_SECONDS, 0)
        )


def _heal(shard: Shard, player: Player, kit: Item, patient: Player, missing: int) -> None:
    """The points that were `missing` when the healer began decide the chance and the most that it heals."""
    if patient.dying or patient.in_portal_space or not patient.online:
        return
    character, uses = player.character, (kit.description.uses or 1) - 1
    kit.description = replace(kit.description, uses=uses)
    skill = skills.current_skill(character.sheet, skills.HEALING)
    mastery = 1.5 if skills.training(character.sheet, skills.HEALING).state == skills.SPECIALISED else 1.1
    difficulty = round(2 * missing * (1.0 if player.mode is CombatMode.PEACE else 1.1))
    whom = "yourself" if patient is player else patient.name
    if shard.random.random() < skills.chance(
        round((skill + kit.kind.ints[catalogue.BOOST]) * mastery), difficulty
    ):
        expert = shard.random.random() < _EXPERT_CHANCE
        drawn = skill * kit.kind.floats[catalogue.KIT_FACTOR] * shard.random.uniform(0.2, 0.5) * (1 + expert)
        points = round(min(drawn, missing, character.vitals.stamina * _POINTS_PER_STAMINA))
        stats.change_vital(shard, character, "stamina", -round(points / _POINTS_PER_STAMINA))
        stats.change_vital(shard, patient.character, "health", points)
        advancement.practise(shard, player, skills.HEALING, difficulty)
        ours = f"You {'expertly ' * expert}heal {whom} for {points} Health points."
        theirs = f"{player.name} heals you for {points} Health points."
    else:
        ours, theirs = f"You fail to heal {whom}.", f"{player.name} fails to heal you."
    left = f"has {uses} use{'s' * (uses > 1)} left" if uses else "is used up"
    key = IntProperty.USES_LEFT
    player.send(line(f"{ours} Your {kit.name} {left}."))
    player.send(PublicInt(stamp=kit.property_stamp(PublicInt, key), guid=kit.guid, key=key, value=uses))
    if patient is not player:
        patient.send(line(theirs))
    if not uses:
        inventory.consume(character, kit)
