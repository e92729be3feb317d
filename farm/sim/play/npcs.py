"""NPCs: their tell, their token, and the reward for giving it back. Each runs one script at a time.

The pauses are those of Jonathan's stock script. See docs/internals/protocol/movement.md, section 9.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from farm.sim.play import inventory, stats, travel
from farm.sim.world import approach, body, looks, sight
from farm.sim.world.entities import Player, Thing, Visible
from farm.sim.world.fixtures import Npc, Token
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import Shard
from farm.wire.chat import HearTell, TransientString
from farm.wire.items import Give, ItemContained, ItemFailed
from farm.wire.properties import PublicBool

TELL_AFTER, TOKEN_AFTER, TELEPORT_AFTER, SCRIPT_SECONDS = 0.25, 0.75, 0.1, 1.05
"""From the start of a script. It goes on after the token has come, and until it ends gifts are refused."""

_RECALLS_DISABLED = 107
_RECEIVING_SOUND = 142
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


def give(shard: Shard, player: Player, action: Give) -> None:
    """Approach somebody to give it an item. Only an NPC takes any, and only its own token."""
    receiver, failed = sight.find(shard, player, action.receiver), ItemFailed(item=action.item)
    if player.busy or player.in_portal_space or player.suicidal:
        player.send(Notice.TOO_BUSY.plain(), failed)
    elif receiver is None:
        player.send(TransientString(text="Target not found!"), failed)
    elif action.item not in player.character.items:
        player.send(TransientString(text="Item not found!"), failed)
    elif action.amount != 1:
        player.send(TransientString(text="Give amount not valid!"), failed)
    else:
        approach.reach(shard, player, receiver, partial(_offer, shard, player, receiver, action.item))


def _offer(shard: Shard, player: Player, receiver: Visible, guid: int, arrived: bool, /) -> None:  # noqa: FBT001
    item, failed = player.character.items.get(guid), ItemFailed(item=guid)
    if not arrived or item is None:
        player.send(ItemFailed(item=guid, error=Notice.ACTION_CANCELLED))
    elif not isinstance(receiver, Thing) or not isinstance(npc := receiver.fixture, Npc):
        player.send(Notice.ACCEPTS_NO_GIFTS.about(receiver.name), failed)
    elif shard.timers.now < receiver.busy_until:
        player.send(failed, Notice.TOO_BUSY_FOR_GIFTS.about(npc.name))
    elif npc.token is None or npc.token.class_id != item.class_id:
        player.send(Notice.DOES_NOT_WANT_IT.about(npc.name), failed)
    else:
        inventory.consume(player.character, item)
        player.send(
            ItemContained(item=guid, container=receiver.guid), line(f"You give {npc.name} {item.name}.")
        )
        body.play_sound(receiver, _RECEIVING_SOUND)
        _begin_script(shard, player, receiver)
        _reward(shard, player, npc, npc.token)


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
        body.play_sound(player, _RECEIVING_SOUND)
