"""What a spell does once it has been cast. See docs/internals/protocol/magic.md, sections 5 and 6."""

from functools import partial

from farm.model.spells import Spell, shipped_spells
from farm.sim.play import heartbeat, portal_magic, projectiles, stats
from farm.sim.world import body, enchantments, possessions, skills
from farm.sim.world.catalogue import SHIELD_HAND
from farm.sim.world.enchantments import Modifies, Stacked
from farm.sim.world.entities import Character, Item, Player, Target
from farm.sim.world.notices import line
from farm.sim.world.state import Shard
from farm.wire.chat import ChatType
from farm.wire.magic import Enchantment, UpdateEnchantment

_LONGER_SPELLS, _LONGER_BY = 238, 0.2
_NEVER_DEGRADES = -666.0
_VITALS_FOLLOW_AFTER = 1.0
_VITALS_OF = {skills.ENDURANCE: ("health", "stamina"), skills.SELF: ("mana",)}


def apply(shard: Shard, caster: Player, spell: Spell, target: Target) -> None:
    """Have a spell take effect. A debuff on a monster is only announced."""
    subject = target.subject
    match spell.kind:
        case "enchant" if spell.target == "item" and isinstance(subject, Player):
            _cast_bane(shard, caster, spell, subject, target.item)
        case "enchant" if isinstance(subject, Player):
            _cast_enchantment(shard, caster, spell, subject)
        case "enchant":
            _tell(caster, f"You cast {spell.name} on {subject.name}")
        case "boost" if isinstance(subject, Player) and not subject.dying:
            _boost(shard, caster, spell, subject)
        case "transfer" if isinstance(subject, Player) and not subject.dying:
            _transfer(shard, caster, spell, subject)
        case "projectile":
            projectiles.cast(shard, caster, spell, subject)
        case "tie":
            portal_magic.tie(caster, spell, subject)
        case "summon":
            portal_magic.summon(shard, caster, spell)
        case "recall":
            portal_magic.recall(shard, caster, spell)


def enchant(shard: Shard, caster: Character, spell: Spell, bearer: Character) -> Stacked:
    """Put a layer on a character, online or not. It is for the caller to tell the player."""
    stacked = enchantments.stack(enchantments.of(bearer.sheet), _record(caster, spell, bearer))
    stats.set_sheet(bearer, enchantments.with_layers(bearer.sheet, stacked.layers))
    if bearer.player:
        heartbeat.start(shard, bearer.player)
    return stacked


def show_enchantment(bearer: Character, record: Enchantment) -> None:
    """Send a layer to its bearer, who alone is told of it."""
    bearer.send(UpdateEnchantment(enchantment=enchantments.as_sent(record, bearer.clock)))


def _record(caster: Character, spell: Spell, bearer: Character) -> Enchantment:
    return Enchantment(
        spell=spell.id,
        category=spell.category,
        power=spell.power,
        start=bearer.clock,
        duration=spell.duration * (1 + _LONGER_BY * skills.int_property(caster.sheet, _LONGER_SPELLS)),
        caster=caster.guid,
        degrade_limit=_NEVER_DEGRADES,
        modifier_type=spell.mod_type | (0 if spell.target == "enemy" else enchantments.HELPFUL),
        modifier_key=spell.mod_key,
        modifier_value=spell.value,
    )


def _ending(stacked: Stacked) -> str:
    return stacked.relation and f", {stacked.relation} {shipped_spells()[stacked.rival].name}"


def _cast_enchantment(shard: Shard, caster: Player, spell: Spell, bearer: Player) -> None:
    stacked = enchant(shard, caster.character, spell, bearer.character)
    _tell(
        caster,
        f"You cast {spell.name} on {'yourself' if bearer is caster else bearer.name}{_ending(stacked)}",
    )
    show_enchantment(bearer.character, stacked.record)
    if bearer is not caster:
        _tell(bearer, f"{caster.name} cast {spell.name} on you{_ending(stacked)}")
    if spell.mod_type & Modifies.ATTRIBUTE:
        for vital in _VITALS_OF.get(spell.mod_key, ()):
            shard.timers.after(_VITALS_FOLLOW_AFTER, partial(body.show_current_vital, bearer, vital))


def _cast_bane(shard: Shard, caster: Player, spell: Spell, owner: Player, aimed_at: Item | None) -> None:
    worn = possessions.equipped(owner.character, ~0 if owner is caster else SHIELD_HAND)
    pieces = [aimed_at] if aimed_at else list(filter(possessions.takes_banes, worn))
    if not pieces:
        caster.send(line(f"You fail to affect {owner.name} with {spell.name}", ChatType.MAGIC))
        if owner is not caster:
            _tell(owner, f"{caster.name} fails to affect you with {spell.name}")
    for item in pieces:
        stacked = enchantments.stack(item.enchantments, _record(caster.character, spell, owner.character))
        item.enchantments = stacked.layers
        _tell(caster, f"You cast {spell.name} on {item.name}{_ending(stacked)}")
        if owner is not caster:
            _tell(owner, f"{caster.name} cast {spell.name} on your {item.name}{_ending(stacked)}")
    heartbeat.start(shard, owner)


def _boost(shard: Shard, caster: Player, spell: Spell, patient: Player) -> None:
    vital, drawn = spell.modifies, shard.random.randint(int(spell.value), int(spell.value2))
    points = stats.change_vital(shard, patient.character, vital, drawn)
    if patient is caster:
        _tell(caster, f"You cast {spell.name} and restore {points} points of your {vital}.")
    else:
        _tell(caster, f"With {spell.name} you restore {points} points of {vital} to {patient.name}.")
        _tell(patient, f"{caster.name} casts {spell.name} and restores {points} points of your {vital}.")


def _transfer(shard: Shard, caster: Player, spell: Spell, receiver: Player) -> None:
    source, destination = spell.modifies.split(">")
    taken = round(getattr(caster.character.vitals, source) * spell.value)
    room = receiver.character.missing(destination)
    if spell.cap:
        taken, room = min(taken, spell.cap), min(room, spell.cap)
    given = round(taken * spell.value2)
    if given > room:
        taken, given = round(taken * room / given), room
    stats.change_vital(shard, caster.character, source, -taken)
    stats.change_vital(shard, receiver.character, destination, given)
    loss, gain = f"lose {taken} points of {source}", f"gain {given} points of {destination}"
    if receiver is caster:
        _tell(caster, f"You cast {spell.name} on yourself and {loss} and also {gain}")
    else:
        _tell(caster, f"You {loss} due to casting {spell.name} on {receiver.name}")
        _tell(receiver, f"You {gain} due to {caster.name} casting {spell.name} on you")


def _tell(player: Player, text: str) -> None:
    if ChatType.MAGIC not in player.character.squelched:
        player.send(line(text, ChatType.MAGIC))
