"""Turns a user's `use` and `cast` into goals. What they name is found at once, and kept by its guid."""

from difflib import get_close_matches

from farm.model.commands.magic import Cast
from farm.model.commands.travel import UseNearby
from farm.model.names import same_name
from farm.model.spells import Spell, line_key
from farm.play.casting import CastOn, best_spell
from farm.play.goals import Do, Goal, World
from farm.runtime.actions.cast import CastResult
from farm.runtime.actions.use import UseObject
from farm.runtime.actions.use_item import UseItem
from farm.runtime.signals import RefusedError
from farm.runtime.world.geography import distance
from farm.runtime.world.inventory import InventoryState, Item
from farm.runtime.world.objects import NearbyObject, NearbyState
from farm.runtime.world.spellbook import SpellbookState

_LONGEST_NAME = 80


def find_nearby(world: World, what: str) -> NearbyObject:
    """The nearest object with this name, in any case, or with this guid, in decimal or after `0x`."""
    here = world.position
    found = [each for each in world[NearbyState].objects.values() if is_called(each.name, each.guid, what)]
    if not found:
        reason = f'"{what}" is not in view; `farm look` lists what is'
        raise RefusedError(reason, result=CastResult.NO_TARGET.value)
    return min(found, key=lambda each: (distance(here, each.position), each.guid))


def carried_called(world: World, what: str) -> list[Item]:
    """The possessions with this guid, or with this name, with or without their material."""
    carried = world[InventoryState].items.values()
    return [
        each for each in carried if is_called(each.name, each.guid, what) or same_name(each.full_name, what)
    ]


def find_carried(world: World, what: str) -> Item | None:
    """The possession with this name or guid. Of several it is a worn one, or that with the least left."""
    found = carried_called(world, what)
    return min(
        found, key=lambda each: (not each.wielded, each.amount, each.uses or 0, each.guid), default=None
    )


def is_called(name: str, guid: int, what: str) -> bool:
    """Whether the user's word is this name, in any case, or this guid."""
    return same_name(name, what) or what.strip().lower() in {str(guid), f"0x{guid:08x}"}


def _find_target(world: World, on: str) -> int:
    return world.guid if is_called(world.name, world.guid, on) else find_nearby(world, on).guid


def use(command: UseNearby, world: World) -> Goal:
    """A possession goes before something nearby of the same name."""
    if item := find_carried(world, command.what):
        return Do(UseItem(item.guid, _find_target(world, command.on) if command.on else None))
    if command.on:
        raise RefusedError(
            f'the character carries no "{command.what}", and only a possession is used on something'
        )
    return Do(UseObject(find_nearby(world, command.what).guid))


def cast(command: Cast, world: World) -> Goal:
    """Exactly one spell is cast, so the character does not recharge."""
    if command.on is None:
        on = world.guid
    else:
        item = find_carried(world, command.on)
        on = item.guid if item else _find_target(world, command.on)
    spell = _find_spell(world, command.spell, on)
    if command.on is None and spell.target in {"enemy", "portal", "lifestone"}:
        reason = f"{spell.name} needs a target; name it with --on"
        raise RefusedError(reason, result=CastResult.WRONG_TARGET.value)
    return CastOn(spell.id, on, recharge="never", named=True)


def _find_spell(world: World, text: str, on: int) -> Spell:
    spells, key = world.spells, line_key(text[:_LONGEST_NAME])
    if key.isdecimal():
        if (numbered := spells.get(int(key))) is None:
            raise RefusedError(f"the table of spells has no number {key}; `game_data` adds the others")
        meant = [numbered]
    elif not (meant := spells.named(key)):
        if key and key in spells.lines:
            return best_spell(world, key, on)
        names = {line_key(each.name): each.name for each in spells} | {
            line: line for line in spells.lines if line
        }
        close = get_close_matches(key, names, n=1, cutoff=0.75)
        hint = f'did you mean "{names[close[0]]}"?' if close else "`farm spells` lists the known ones"
        raise RefusedError(f'no spell or line is called "{text[:_LONGEST_NAME]}"; {hint}')
    if known := [each for each in meant if each.id in world[SpellbookState].known]:
        return max(known, key=lambda each: each.id)
    raise RefusedError(f"the character does not know {meant[0].name}", result=CastResult.NOT_KNOWN.value)
