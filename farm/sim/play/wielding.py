"""Wielding, taking off and the combat modes.

See docs/internals/protocol/items.md, section 3, and world.md, section 8.
"""

import math
from collections.abc import Callable
from functools import partial

from farm.sim.play import attacks, casting, inventory
from farm.sim.world import body, catalogue, possessions, skills
from farm.sim.world.catalogue import CASTER_HAND, HANDS, MISSILE_HAND, QUIVER, WIELD_REQUIREMENTS
from farm.sim.world.entities import Character, Item, Player, StampKind
from farm.sim.world.notices import Notice
from farm.sim.world.state import Shard
from farm.wire.items import ItemFailed, ItemWielded, Wield
from farm.wire.magic import ChangeCombatMode, CombatMode
from farm.wire.objects import DeleteObject, HoldObject, PickUpObject

STANCE_SECONDS = 0.5

_WIELDING_SOUND, _UNWIELDING_SOUND = 140, 141


def wield(_shard: Shard, player: Player, action: Wield) -> None:
    """Wield or wear one of the own items. ACE puts nothing away to make room."""
    character = player.character
    item = character.items.get(action.item)
    if item is None:
        inventory.refuse(player, action.item, "Item not found!")
        return
    possible = item.description.locations or 0
    place = possible if item.description.priority else action.location
    if error := _unmet_requirement(character, item):
        player.send(ItemFailed(item=item.guid, error=error))
    elif not action.location & possible or _is_wrong_ammunition(character, item):
        player.send(ItemFailed(item=item.guid))
    elif (other := possessions.in_the_way(character, item, place)) is None:
        possessions.wear(character, item, place)
        inventory.show_unwielded(player, item)  # ACE says so falsely, as it takes the item out of its pack
        player.send(ItemWielded(item=item.guid, location=place))
        if item.in_hand:
            _show_in_hand(player, item)
        _show_change(player, place, _WIELDING_SOUND)
    elif place & HANDS:
        player.send(ItemFailed(item=item.guid))
    else:
        inventory.refuse(player, item.guid, f"You must remove your {other.name} to wield {item.name}")


def show_taken_off(player: Player, item: Item, place: int) -> None:
    """Announce that an item is no longer at that place of the body."""
    inventory.show_unwielded(player, item)
    player.send(PickUpObject(guid=item.guid, instance=0, stamp=item.next_stamp(StampKind.POSITION)))
    for watcher in player.watchers if place & HANDS else ():
        watcher.send(DeleteObject(guid=item.guid, instance=0))
    _show_change(player, place, _UNWIELDING_SOUND)


def take_out(player: Player, item: Item) -> list[Item]:
    """Take an item from a pack or from the body, and return it with what it holds."""
    place, bundle = item.description.location, possessions.take_out(player.character, item)
    if place:
        show_taken_off(player, item, place)
    return bundle


def lower_weapon(shard: Shard, player: Player) -> float:
    """Take the stance of empty hands, and return the seconds until a weapon can be put away."""
    casting.interrupt(shard, player)
    attacks.cancel(shard, player)
    player.asked_mode = CombatMode.MELEE
    body.set_mode(player, CombatMode.MELEE)
    return STANCE_SECONDS * shard.settings.gesture_scale


def change_mode(shard: Shard, player: Player, action: ChangeCombatMode) -> None:
    """Change the combat mode, once the animation of an earlier change has ended."""
    if action.mode not in list(CombatMode):
        return
    player.asked_mode = mode = CombatMode(action.mode)
    if shard.timers.now < player.stance_ready_at:
        shard.timers.at(player.stance_ready_at, partial(_change_mode, shard, player, mode))
    else:
        _change_mode(shard, player, mode)


def _change_mode(shard: Shard, player: Player, mode: CombatMode) -> None:
    if not player.online:
        return
    casting.interrupt(shard, player)
    attacks.cancel(shard, player)
    if mode is not _fighting_mode(player):
        mode = CombatMode.PEACE
    if mode is CombatMode.PEACE or mode is not player.mode:
        player.stance_ready_at = shard.timers.now + STANCE_SECONDS * shard.settings.gesture_scale
        body.set_mode(player, mode)
        if mode is CombatMode.MISSILE and not possessions.equipped(player.character, QUIVER):
            shard.timers.at(player.stance_ready_at, partial(_find_quiver_empty, player))


def _find_quiver_empty(player: Player) -> None:
    if player.online:
        player.send(attacks.OUT_OF_AMMUNITION)
        body.set_mode(player, CombatMode.PEACE)


def _is_wrong_ammunition(character: Character, item: Item) -> bool:
    """Whether a launcher and what is in the quiver would not match."""
    ours, others = item.description.ammunition, possessions.equipped(character, MISSILE_HAND | QUIVER)
    return bool(ours) and any(each.description.ammunition not in {None, ours} for each in others)


def _fighting_mode(player: Player) -> CombatMode:
    """The one mode besides peace that what it holds allows."""
    if possessions.equipped(player.character, CASTER_HAND):
        return CombatMode.MAGIC
    return CombatMode.MISSILE if possessions.equipped(player.character, MISSILE_HAND) else CombatMode.MELEE


def _unmet_requirement(character: Character, item: Item) -> Notice:
    for key in WIELD_REQUIREMENTS:
        kind, which, least = (item.kind.ints.get(key + step, 0) for step in range(3))
        if least and _measure(character, kind, which) < least:
            return Notice.LEVEL_TOO_LOW_TO_WIELD if kind == catalogue.BY_LEVEL else Notice.SKILL_TOO_LOW
    return Notice.NONE


def _measure(character: Character, kind: int, which: int) -> float:
    sheet = character.sheet
    measures: dict[int, Callable[[], int]] = {
        catalogue.BY_SKILL: lambda: skills.current_skill(sheet, which),
        catalogue.BY_BASE_SKILL: lambda: skills.base_skill(sheet, which),
        catalogue.BY_ATTRIBUTE: lambda: skills.attribute(sheet, which),
        catalogue.BY_BASE_ATTRIBUTE: lambda: skills.attribute(skills.bare(sheet), which),
        catalogue.BY_LEVEL: lambda: character.level,
        catalogue.BY_TRAINING: lambda: skills.training(sheet, which).state,
    }
    return measures[kind]() if kind in measures else math.inf


def _show_in_hand(player: Player, item: Item) -> None:
    for watcher in player.watchers:
        watcher.send(body.create_item(item))
    player.broadcast(
        HoldObject(
            guid=player.guid,
            item=item.guid,
            attachment=body.attachment(item),
            placement=body.attachment(item),
            instance=player.instance,
            item_position_stamp=item.next_stamp(StampKind.POSITION),
        )
    )


def _show_change(player: Player, place: int, sound: int) -> None:
    body.show_appearance(player)
    body.play_sound(player, sound)
    if place & HANDS and player.mode not in {CombatMode.PEACE, _fighting_mode(player)}:
        player.asked_mode = _fighting_mode(player)
        body.set_mode(player, player.asked_mode)
