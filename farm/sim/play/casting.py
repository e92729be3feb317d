"""A cast, from the request to UseDone, with its mana and components.

See docs/internals/protocol/magic.md, sections 2 to 4, and world.md, section 8.
"""

import math
from collections.abc import Callable
from functools import partial
from random import Random
from typing import NamedTuple

from farm.model.spells import Spell, shipped_spells
from farm.sim.play import advancement, death, effects, inventory, stats
from farm.sim.world import approach, body, catalogue, possessions, sight, skills
from farm.sim.world.body import Motion
from farm.sim.world.entities import CREATURE, Cast, Player, Target, Thing
from farm.sim.world.fixtures import Lifestone, Portal
from farm.sim.world.geography import angle_to, in_metres
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import CastOutcome, CastRun, Shard
from farm.wire.chat import ChatType, HearSpeech, TransientString
from farm.wire.magic import CastTargetedSpell, CastUntargetedSpell, CombatMode
from farm.wire.objects import UseDone

GESTURE_SECONDS, RECOIL_SECONDS = 0.8, 1.0
FURTHEST_METRES = 75.0
FIZZLE_MANA = 5
SPELL_WORDS = "Malar Cazael"

_HOPELESS, _STEEPNESS = 50, 0.07
_WIDEST_ANGLE = math.radians(20)
_SCARAB_BURN, _TAPER_BURN = 0.25, 0.5
"""Stand-ins for the factors in the game's data files."""
_FOCUS_AUGMENTATIONS = {"creature": 294, "item": 295, "life": 296, "war": 297, "void": 328}
_ERRORS = {
    "in_the_air": Notice.IN_THE_AIR,
    "busy": Notice.TOO_BUSY,
    "unknown": Notice.UNKNOWN_SPELL,
    "no_target": Notice.NO_TARGET,
    "components": Notice.MISSING_COMPONENTS,
    "out_of_range": Notice.OUT_OF_RANGE,
    "no_mana": Notice.NOT_ENOUGH_MANA,
}
"""What UseDone carries. The other refusals end in 0, like a success."""


class _Scarab(NamedTuple):
    tapers: int
    windup_seconds: float


_SCARABS = {
    "lead": _Scarab(1, 0.0),
    "iron": _Scarab(2, 0.55),
    "copper": _Scarab(3, 0.75),
    "silver": _Scarab(3, 1.25),
    **dict.fromkeys(("gold", "pyreal", "platinum", "mana"), _Scarab(4, 1.85)),
}


def cast(shard: Shard, player: Player, action: CastTargetedSpell | CastUntargetedSpell) -> None:
    """Begin a cast with the turn towards its target, or refuse it."""
    aimed = isinstance(action, CastTargetedSpell)
    spell = (
        shipped_spells().get(action.spell) if action.spell in (player.character.sheet.spells or ()) else None
    )
    target = _find(shard, player, action.target) if isinstance(action, CastTargetedSpell) else Target(player)
    refuse = partial(_refuse, shard, player, action.spell, target)
    if (asked := shipped_spells().get(action.spell)) and asked.target == "enemy":
        shard.log_attack(player, "spell", target.subject if target else None, "begun")
    if CombatMode.MAGIC not in {player.mode, player.asked_mode}:
        refuse("wrong_mode")
    elif player.flight:
        refuse("in_the_air")
    elif player.busy or player.in_portal_space or player.suicidal:
        refuse("busy")
    elif spell is None:
        if aimed:
            refuse("unknown")
    elif target is None or (isinstance(target.subject, Player) and target.subject.in_portal_space):
        refuse("no_target")
    else:
        player.mode, player.cast = CombatMode.MAGIC, Cast(spell, target)
        if target.subject is player:
            _wind_up(shard, player, player.cast)
        else:
            _then(shard, player, approach.turn(player, target.subject), _wind_up)


def interrupt(shard: Shard, player: Player) -> None:
    """Spoil the cast in hand, as a change of mode does. Once it is wound up, it costs all its mana."""
    pending, player.cast = player.cast, None
    if pending is None:
        return
    _log(shard, player, pending.spell.id, pending.target, "interrupted")
    if pending.mana is None:
        player.send(UseDone())
    else:
        _pay(shard, player, pending)
        player.send(Notice.FIZZLED.plain(), UseDone(error=Notice.FIZZLED))


def _find(shard: Shard, player: Player, guid: int) -> Target | None:
    if subject := sight.find(shard, player, guid):
        return Target(subject)
    found = inventory.find(shard, player, guid)
    return Target(found[1], found[0]) if found else None


def _then(shard: Shard, player: Player, seconds: float, step: Callable[[Shard, Player, Cast], None]) -> None:
    """Go on with the cast in hand, unless it has ended by then."""
    pending = player.cast

    def go_on() -> None:
        if pending and player.cast is pending and player.online:
            step(shard, player, pending)

    shard.timers.after(seconds * shard.settings.gesture_scale, go_on)


def _log(shard: Shard, player: Player, spell: int, target: Target | None, outcome: CastOutcome) -> None:
    name = target.name if target else ""
    shard.world.cast_log.append(CastRun(shard.timers.now, player.character.name, spell, name, outcome))


def _refuse(shard: Shard, player: Player, spell: int, target: Target | None, outcome: CastOutcome) -> None:
    _log(shard, player, spell, target, outcome)
    player.send(UseDone(error=_ERRORS.get(outcome, Notice.NONE)))


def _wind_up(shard: Shard, player: Player, pending: Cast) -> None:
    """Make the remaining checks and draw the outcome, which decides the cost."""
    spell, target, player.cast = pending.spell, pending.target, None
    refuse = partial(_refuse, shard, player, spell.id, target)
    if _find(shard, player, target.guid) != target:
        refuse("no_target")
    elif shard.settings.needs_components and not _has_components(player, spell):
        refuse("components")
    elif not _suits(player, spell, target):
        player.send(TransientString(text=f"{spell.name} cannot be cast on {target.name}."))
        refuse("wrong_target")
    elif not _is_in_range(player, spell, target):
        refuse("out_of_range")
    else:
        pending.works = _draw(shard, player, spell)
        pending.mana = draw_cost(shard.random, player, spell, target) if pending.works else FIZZLE_MANA
        if pending.mana > player.character.vitals.mana:
            refuse("no_mana")
        else:
            player.cast = pending
            _speak(shard, player, spell)


def _speak(shard: Shard, player: Player, spell: Spell) -> None:
    advancement.practise(shard, player, skills.MANA_CONVERSION, advancement.difficulty_of(spell.power))
    words = HearSpeech(text=SPELL_WORDS, sender=player.name, guid=player.guid, chat_type=ChatType.SPELL_WORDS)
    sight.within_earshot(player, words)
    quick = spell.kind == "enchant" and spell.target == "self" and spell.school != "item"
    if not quick:
        body.show_pose(player, Motion.WINDUP)
    _then(shard, player, 0.0 if quick else _SCARABS[spell.scarab].windup_seconds, _gesture)


def _gesture(shard: Shard, player: Player, _: Cast) -> None:
    body.show_pose(player, Motion.CAST)
    _then(shard, player, GESTURE_SECONDS, _aim)


def _aim(shard: Shard, player: Player, pending: Cast) -> None:
    subject = pending.target.subject
    if subject is not player and angle_to(player.position, subject.position) > _WIDEST_ANGLE:
        _then(shard, player, approach.turn(player, subject), _release)
    else:
        _release(shard, player, pending)


def _release(shard: Shard, player: Player, pending: Cast) -> None:
    def recover() -> None:
        player.occupied = False
        if player.online:
            player.send(UseDone())

    player.cast, player.occupied = None, True
    _log(shard, player, pending.spell.id, pending.target, _take_effect(shard, player, pending))
    body.show_pose(player, Motion.READY)
    shard.timers.after(RECOIL_SECONDS * shard.settings.gesture_scale, recover)


def _take_effect(shard: Shard, player: Player, pending: Cast) -> CastOutcome:
    spell, target = pending.spell, pending.target
    if _find(shard, player, target.guid) != target:
        player.send(Notice.NO_TARGET.plain())
        return "no_target"
    if not _is_in_range(player, spell, target):
        player.send(UseDone(error=Notice.OUT_OF_RANGE))
        return "out_of_range"
    if player.dying:
        return "interrupted"
    _pay(shard, player, pending)
    if isinstance(other := target.subject, Player) and (notices := _pk_notices(player, spell, other)):
        if spell.kind != "projectile":
            player.send(notices[0].about(other.name))
            other.send(notices[1].about(player.name))
        return "player_killer"
    if not pending.works:
        player.send(Notice.FIZZLED.plain())
        return "fizzled"
    if spell.target == "enemy":
        death.dispel_protection(shard, player)
    effects.apply(shard, player, spell, target)
    if spell.kind != "projectile":  # which is practice only if it hits
        advancement.practise(
            shard, player, skills.SCHOOLS[spell.school], advancement.difficulty_of(spell.power)
        )
    return "cast"


def _suits(player: Player, spell: Spell, target: Target) -> bool:
    subject = target.subject
    if target.item:
        return spell.target == "item" and possessions.takes_banes(target.item)
    if isinstance(subject, Thing):
        monster = subject.description.item_type == CREATURE and subject.fixture is None
        wanted = {Portal: "portal", Lifestone: "lifestone"}.get(type(subject.fixture))
        return spell.target == ("enemy" if monster else wanted)
    return spell.target in {"other", "item", "enemy"} or (spell.target == "self" and subject is player)


def _is_in_range(player: Player, spell: Spell, target: Target) -> bool:
    record = skills.training(player.character.sheet, skills.SCHOOLS[spell.school])
    reach = min(spell.range + spell.range_per_rank * (record.bonus + record.ranks), FURTHEST_METRES)
    return math.dist(in_metres(player.position)[:2], in_metres(target.subject.position)[:2]) <= reach


def _pk_notices(player: Player, spell: Spell, other: Player) -> tuple[Notice, Notice] | None:
    """What the caster and its target are told, if their standing as player killers forbids the spell."""
    ours, theirs = player.character.killer_status, other.character.killer_status
    if other is player:
        return None
    if spell.target == "enemy" and not ours:
        return Notice.YOU_ARE_NO_KILLER, Notice.CASTER_IS_NO_KILLER
    if spell.target == "enemy" and not theirs:
        return Notice.TARGET_IS_NO_KILLER, Notice.YOU_ARE_NO_TARGET
    return (Notice.OTHER_KIND_OF_KILLER, Notice.CASTER_IS_OTHER_KIND) if theirs and theirs != ours else None


def _skill(player: Player, spell: Spell) -> int:
    return skills.current_skill(player.character.sheet, skills.SCHOOLS[spell.school])


def _draw(shard: Shard, player: Player, spell: Spell) -> bool:
    skill = _skill(player, spell)
    hopeless = skill == 0 or skill < spell.power - _HOPELESS
    return not hopeless and shard.random.random() < skills.chance(skill, spell.power, _STEEPNESS)


def draw_cost(random: Random, player: Player, spell: Spell, target: Target) -> int:
    """The mana, after two draws of Mana Conversion: one at half the spell's difficulty, one at the whole."""
    sheet, cost = player.character.sheet, spell.mana
    if spell.target == "item" and isinstance(target.subject, Player) and not target.item:
        worn = possessions.equipped(target.subject.character)
        cost += spell.mana_per_item * sum(map(possessions.takes_banes, worn))
    if skills.training(sheet, skills.MANA_CONVERSION).state < skills.TRAINED:
        return cost
    skill, whole = skills.current_skill(sheet, skills.MANA_CONVERSION), advancement.difficulty_of(spell.power)
    luck = random.random()
    for difficulty in whole // 2, whole:
        chance, drawn = skills.chance(skill, difficulty), random.random()
        if drawn < chance and cost > 1:
            cost = round(cost * (1 - chance + drawn * luck))
    return max(cost, 1)


def _has_components(player: Player, spell: Spell) -> bool:
    """Without a focus a spell needs herbs and powders, which do not exist here."""
    character = player.character
    focused = possessions.count(character, catalogue.FOCI[spell.school]) or skills.int_property(
        character.sheet, _FOCUS_AUGMENTATIONS[spell.school]
    )
    tapers = possessions.count(character, catalogue.TAPER) >= _SCARABS[spell.scarab].tapers
    return bool(focused and tapers and possessions.count(character, catalogue.scarab(spell.scarab)))


def _pay(shard: Shard, player: Player, pending: Cast) -> None:
    character, spell = player.character, pending.spell
    stats.change_vital(shard, character, "mana", -(pending.mana or 0))
    rate = spell.burn * min(spell.power / max(_skill(player, spell), 1), 1)
    tapers = [(catalogue.TAPER, _TAPER_BURN)] * _SCARABS[spell.scarab].tapers
    burnt = []
    for name, factor in (catalogue.scarab(spell.scarab), _SCARAB_BURN), *tapers:
        if shard.random.random() < rate * factor and (held := possessions.stacks(character, name)):
            inventory.consume(character, held[0])
            burnt.append(name)
    if burnt:
        player.send(line(f"The spell consumed the following components: {', '.join(burnt)}", ChatType.MAGIC))
