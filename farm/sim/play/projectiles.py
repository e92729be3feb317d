"""Arrows and bolts in flight, and what a war spell does. See docs/internals/protocol/combat.md, 5 and 6."""

import math
from collections.abc import Callable
from dataclasses import replace

from farm.model.spells import Spell
from farm.sim.play import advancement, monsters
from farm.sim.world import approach, obstacles, sight, skills
from farm.sim.world.body import ATTACKABLE, FIXED
from farm.sim.world.creatures import Monster
from farm.sim.world.entities import Player, Thing, Visible
from farm.sim.world.geography import distance, in_metres, shifted
from farm.sim.world.notices import line
from farm.sim.world.state import Shard
from farm.wire.chat import ChatType
from farm.wire.object_parts import Description, Physics

BOLT_SPEED = 15.0
BOLT_LINGERS = 5.0
CRITICAL_CHANCE = 0.05

_ARROW_STATE, _BOLT_STATE = 0x20748, 0x28B48
_BOLT = Description(name="", class_id=1499, item_type=0, behaviour=FIXED | ATTACKABLE | 0x80)
_CHEST_HEIGHT = 1.2
_WOUNDS = (0.1, 0.25, 0.5)
_VERBS = {
    "slashing": ("scratch", "cut", "slash", "mangle"),
    "piercing": ("nick", "stab", "impale", "gore"),
    "bludgeoning": ("graze", "bash", "smash", "crush"),
    "fire": ("singe", "scorch", "burn", "incinerate"),
    "cold": ("numb", "chill", "frost", "freeze"),
    "acid": ("blister", "sear", "corrode", "dissolve"),
    "lightning": ("spark", "shock", "jolt", "blast"),
    "nether": ("scar", "twist", "wither", "eradicate"),
}
"""By damage type, for a wound below, between and above the shares of health in `_WOUNDS`."""


def shoot(  # noqa: PLR0913, PLR0917
    shard: Shard,
    archer: Player,
    target: Visible,
    arrow: Description,
    speed: float,
    on_hit: Callable[[], None],
) -> None:
    """Loose a missile, which passes through everybody but its target."""

    def land(*, blocked: bool) -> None:
        if blocked:
            archer.send(line("Your missile attack hit the environment."))
            shard.log_attack(archer, "missile", target, "blocked")
        else:
            on_hit()

    _fly(shard, archer, target, (arrow, _ARROW_STATE, speed, 0.0), land)


def cast(shard: Shard, caster: Player, spell: Spell, target: Visible) -> None:
    """Release a bolt. One that is stopped on its way brings no text at all."""

    def land(*, blocked: bool) -> None:
        if blocked:
            shard.log_attack(caster, "spell", target, "blocked")
        elif isinstance(target, Monster) and target.alive and target.guid in shard.world.monsters:
            _burst(shard, caster, spell, target)

    bolt = replace(_BOLT, name=spell.line.replace("_", " ").title(), spell=spell.id)
    _fly(shard, caster, target, (bolt, _BOLT_STATE, BOLT_SPEED, BOLT_LINGERS), land)


def _fly(
    shard: Shard,
    source: Player,
    target: Visible,
    kind: tuple[Description, int, float, float],
    land: Callable[..., None],
) -> None:
    """Nobody dodges. `kind` is a description, a physics state, a speed and the seconds that it stays."""

    def arrive() -> None:
        if source.online:
            land(blocked=share < 1)
        shard.timers.after(lingers, vanish)

    def vanish() -> None:
        sight.remove(shard, thing)

    (description, state, speed, lingers), start, end = kind, source.position, target.position
    share, metres = obstacles.clear_share(shard, start, end), max(distance(start, end), approach.BODY_RADIUS)
    east, north, up = (
        (b - a) * speed / metres for a, b in zip(in_metres(start), in_metres(end), strict=True)
    )
    physics = Physics(state=state, velocity=(east, north, up))
    thing = Thing(shard.world.take_object_guid(), description, shifted(start, 0, 0, _CHEST_HEIGHT), physics)
    sight.add(shard, thing)
    shard.timers.after(max(share * metres - 2 * approach.BODY_RADIUS, 0) / speed, arrive)


def _burst(shard: Shard, caster: Player, spell: Spell, monster: Monster) -> None:
    school = skills.SCHOOLS[spell.school]
    skill = skills.current_skill(caster.character.sheet, school)
    if shard.random.random() >= skills.chance(skill, monster.strength.defence):
        caster.send(line(f"{monster.name} resists your spell", ChatType.MAGIC))
        shard.log_attack(caster, "spell", monster, "resisted")
        monsters.wake(shard, monster, caster)
        return
    critical = shard.random.random() < CRITICAL_CHANCE
    drawn = shard.random.uniform(spell.value, spell.value2) + (spell.value2 / 2 if critical else 0)
    points = math.floor(drawn + spell.value * max(skill - spell.power, 0) / 1000)
    shard.log_attack(caster, "spell", monster, "hit", points)
    monsters.wound(shard, monster, caster, points)
    if monster.alive:
        verb = _VERBS[spell.modifies][sum(points / monster.strength.health > each for each in _WOUNDS)]
        text = f"You {verb} {monster.name} for {points} points with {spell.name}."
        caster.send(line(("Critical hit! " if critical else "") + text, ChatType.MAGIC))
    advancement.practise(shard, caster, school, advancement.difficulty_of(spell.power))
