"""NPCs: their tell, their token, and the reward for giving it back. Each runs one script at a time.

The pauses are those of Jonathan's stock script. See docs/internals/protocol/movement.md, section 9.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from farm.sim.play import inventory, stats, travel
from farm.sim.world import body, looks, possessions
from farm.sim.world.entities import Item, Player, Thing
from farm.sim.world.fixtures import Npc, Token
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import Shard
from farm.wire.chat import HearTell
from farm.wire.items import ItemFailed
from farm.wire.properties import PublicBool

TELL_AFTER, TOKEN_AFTER, TELEPORT_AFTER, SCRIPT_SECONDS = 0.25, 0.75, 0.1, 1.05
"""From the start of a script. It goes on after the token has come, and until it ends gifts are refused."""

RECEIVING_SOUND = 142

_RECALLS_DISABLED = 107
_GIFT_CLASS = 1


def greet(shard: Shard, player: Player, thing: Thing, npc: Npc) -> None:
    """Answer a use. A player who carries the token already gets no second one."""
    _begin_script(shard, player, thing)
    if npc.says:
        tell = HearTell(text=npc.says, sender=npc.name, guid=thing.guid, recipient=player.guid)
        _later(shard, player, TELL_AFTER, partial(player.send, tell))
    token, carried = npc.token, {each.class_id for each in player.character.items.values()}
    if token and token.class_id not in carried:
        _later(shard, player, TOKEN_AFTER, partial(_hand, shard, player, npc, token.name, token.class_id))


def offer(shard: Shard, player: Player, thing: Thing, item: Item) -> None:
    """Answer a gift. An NPC takes its own token or, if it takes anything, one of a stack."""
    npc, failed = thing.fixture, ItemFailed(item=item.guid)
    if not isinstance(npc, Npc):
        player.send(Notice.ACCEPTS_NO_GIFTS.about(thing.name), failed)
    elif shard.timers.now < thing.busy_until:
        player.send(failed, Notice.TOO_BUSY_FOR_GIFTS.about(npc.name))
    elif npc.token and npc.token.class_id == item.class_id:
        _take(shard, player, thing, item)
        _begin_script(shard, player, thing)
        _reward(shard, player, npc, npc.token)
    elif npc.takes_anything and not possessions.contents(player.character, item.guid):
        _take(shard, player, thing, item)
    else:
        player.send(Notice.DOES_NOT_WANT_IT.about(npc.name), failed)


def _take(shard: Shard, player: Player, thing: Thing, item: Item) -> None:
    shard.log_item(player, "gave", possessions.part_of(item.guid, item, 1), thing.name)
    inventory.consume(player.character, item)
    if item.guid not in player.character.items:
        player.send(inventory.contained(item, thing.guid))
    player.send(line(f"You give {thing.name} {item.name}."))
    body.play_sound(thing, RECEIVING_SOUND)


def _reward(shard: Shard, player: Player, npc: Npc, token: Token) -> None:
    def earn() -> None:
        stats.grant_xp(shard, character, token.xp)
        player.send(line(f"You've earned {token.xp:,} experience."))

    character = player.character
    character.recalls, character.lifestone = True, token.destination
    stamp = player.property_stamp(PublicBool, _RECALLS_DISABLED)
    player.send(PublicBool(stamp=stamp, guid=player.guid, key=_RECALLS_DISABLED, value=False))
    for name in token.gifts:
        _hand(shard, player, npc, name, _GIFT_CLASS)
    _later(shard, player, TELEPORT_AFTER, partial(travel.teleport, shard, player, token.destination))
    if token.xp:
        _later(shard, player, SCRIPT_SECONDS, earn)


def _begin_script(shard: Shard, player: Player, thing: Thing) -> None:
    thing.busy_until = shard.timers.now + SCRIPT_SECONDS
    body.order_turn(thing, player)


def _later(shard: Shard, player: Player, seconds: float, act: Callable[[], None]) -> None:
    shard.timers.after(seconds, lambda: act() if player.online else None)


def _hand(shard: Shard, player: Player, npc: Npc, name: str, class_id: int) -> None:
    with suppress(ValueError):  # with its packs full, the player gets nothing
        inventory.receive(shard, player.character, looks.gift(name, class_id))
        player.send(line(f"{npc.name} gives you {name}."))
        body.play_sound(player, RECEIVING_SOUND)
