"""Corpses: who may open them, and how long they last. See docs/internals/protocol/items.md, section 5."""

from dataclasses import replace
from functools import partial

from farm.sim.play import inventory
from farm.sim.world import approach, body, creatures, possessions, sight
from farm.sim.world.creatures import Corpse
from farm.sim.world.entities import Item, Player, Visible
from farm.sim.world.state import CorpseOutcome, CorpseUsed, Shard
from farm.wire.chat import TransientString
from farm.wire.items import CloseContainer, ContainerClosed
from farm.wire.player import PackContents, PackedItem

MONSTER_SECONDS = 300.0
FREE_FOR_THE_LAST_SECONDS = 180.0
SECONDS_PER_LEVEL, LEAST_PLAYER_SECONDS = 300.0, 3600.0
EMPTY_SECONDS = 15.0
LOOK_INTERVAL = 5.0


def leave(shard: Shard, victim: Visible, items: list[Item], killer: int, killer_name: str) -> Corpse:
    """Put a corpse where the victim lies."""
    seconds = MONSTER_SECONDS
    if isinstance(victim, Player):
        seconds = max(SECONDS_PER_LEVEL * victim.character.level, LEAST_PLAYER_SECONDS)
    corpse = Corpse(
        shard.world.take_object_guid(),
        *creatures.remains(victim),
        victim=victim.guid,
        killer=killer,
        killer_name=killer_name,
        of_player=isinstance(victim, Player),
        items={each.guid: each for each in items},
        rots_at=shard.timers.unix_time + (seconds if items else EMPTY_SECONDS),
    )
    for item in items:
        item.description = replace(item.description, flags=0, container=corpse.guid)
    _add(shard, corpse)
    return corpse


def restore(shard: Shard) -> None:
    """Bring back the characters' corpses of an earlier run. ACE saves those, but no monster's."""
    saved = [each for each in shard.world.corpses.values() if each.of_player]
    shard.world.corpses.clear()
    for corpse in saved:
        corpse.watchers, corpse.viewer = [], None
        _add(shard, corpse)


def use(shard: Shard, player: Player, corpse: Corpse) -> None:
    """Open a corpse, or close the one that the player has open."""
    outcome: CorpseOutcome = "opened"
    if (other := open_for(shard, player)) not in {None, corpse}:
        _close(other)
    if corpse.viewer is player:
        _close(corpse)
        return
    if corpse.viewer:
        outcome = "in_use"
        player.send(TransientString(text=f"The {corpse.name} is already in use by someone else!"))
    elif not _may_open(shard, player, corpse):
        outcome = "refused"
        player.send(TransientString(text=f"You do not yet have the right to loot the {corpse.name}."))
    else:
        _open(shard, player, corpse)
    name, now = player.character.name, shard.timers.now
    shard.world.corpse_log.append(
        CorpseUsed(now, name, corpse.guid, corpse.name, corpse.victim, corpse.killer_name, outcome)
    )


def close(shard: Shard, player: Player, action: CloseContainer) -> None:
    """Close the corpse, if the player has it open."""
    if (corpse := open_for(shard, player)) and corpse.guid == action.guid:
        _close(corpse)


def open_for(shard: Shard, player: Player) -> Corpse | None:
    """The corpse that the player has open."""
    corpse = shard.world.corpses.get(player.last_opened)
    return corpse if corpse and corpse.viewer is player else None


def take_out(shard: Shard, corpse: Corpse, item: Item) -> None:
    """Remove an item. A corpse that it leaves empty soon goes."""
    del corpse.items[item.guid]
    if not corpse.items:
        corpse.rots_at = min(corpse.rots_at, shard.timers.unix_time + EMPTY_SECONDS)
        _rot_in_time(shard, corpse)


def _add(shard: Shard, corpse: Corpse) -> None:
    shard.world.corpses[corpse.guid] = corpse
    sight.add(shard, corpse)
    _rot_in_time(shard, corpse)


def _rot_in_time(shard: Shard, corpse: Corpse) -> None:
    if corpse.closing:
        corpse.closing.cancel()
    corpse.closing = shard.timers.after(corpse.rots_at - shard.timers.unix_time, partial(_rot, shard, corpse))


def _rot(shard: Shard, corpse: Corpse) -> None:
    """Whoever has it open is not told that it has closed."""
    if corpse.guid in shard.world.corpses:
        sight.remove(shard, corpse)
        for item in corpse.items.values() if corpse.of_player else ():
            item.description = replace(item.description, flags=0, container=None)
            inventory.lay(shard, [item], corpse.position)


def _may_open(shard: Shard, player: Player, corpse: Corpse) -> bool:
    killer, fellowship = shard.world.players.get(corpse.killer), player.fellowship
    if corpse.looted or player.guid in {corpse.victim, corpse.killer}:
        return True
    return not corpse.rare and (
        (not corpse.of_player and corpse.rots_at - shard.timers.unix_time < FREE_FOR_THE_LAST_SECONDS)
        or bool(fellowship and fellowship.share_loot and killer and killer.fellowship is fellowship)
    )


def _open(shard: Shard, player: Player, corpse: Corpse) -> None:
    """The items' announcements can come after UseDone on ACE, and here they always do."""
    corpse.viewer, player.last_opened = player, corpse.guid
    items = list(corpse.items.values())
    listed = (PackedItem(guid=each.guid, kind=possessions.slot_kind(each)) for each in reversed(items))
    player.send(PackContents(pack=corpse.guid, items=tuple(listed)))
    shard.timers.after(approach.TICK_SECONDS, partial(player.send, *map(body.create_item, items)))
    shard.timers.after(LOOK_INTERVAL, partial(_close_if_left, shard, player, corpse))


def _close_if_left(shard: Shard, player: Player, corpse: Corpse) -> None:
    if open_for(shard, player) is not corpse:
        return
    if player.online and approach.is_within(player, corpse, approach.use_radius(corpse)):
        shard.timers.after(LOOK_INTERVAL, partial(_close_if_left, shard, player, corpse))
    else:
        _close(corpse)


def _close(corpse: Corpse) -> None:
    if corpse.viewer and corpse.viewer.online:
        corpse.viewer.send(ContainerClosed(guid=corpse.guid))
    corpse.viewer, corpse.looted = None, True
