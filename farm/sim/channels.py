"""The legacy channels, which heed neither gags nor listen options.

See docs/internals/protocol/chat.md, section 3.
"""

from farm.sim import fellowships, lineage
from farm.sim.characters import Character
from farm.sim.notices import Notice
from farm.sim.shard import Shard
from farm.sim.world import Player
from farm.wire.chat import ChannelLine, ChannelSay, LegacyChannel

_STAFF_CHANNELS = {0x1, 0x2, 0x4, 0x8, 0x10, 0x20, 0x200}
_PLAYER_CHANNELS = set(LegacyChannel) - {LegacyChannel.FELLOWSHIP_NOTICE}


def say(shard: Shard, player: Player, action: ChannelSay) -> None:
    """The sender's own copy has no name, except in an allegiance broadcast."""
    if action.channel in _STAFF_CHANNELS:
        player.send(Notice.CANNOT_USE_CHANNEL.plain())
    if action.channel not in _PLAYER_CHANNELS:
        return
    channel, sender = LegacyChannel(action.channel), player.character
    audience = _audience(shard, player, channel)
    if isinstance(audience, Notice):
        player.send(audience.plain())
        return
    shard.log_speech(player, "channel", action.text, to=channel.name.lower())
    for listener in audience:
        # A monarch who speaks to the monarch is also the listener, and so gets both copies.
        if listener is not sender or channel is LegacyChannel.MONARCH:
            to_patron = channel is LegacyChannel.CO_VASSALS and listener is sender.patron
            heard_on = LegacyChannel.PATRON if to_patron else channel
            listener.send(ChannelLine(channel=heard_on, sender=player.name, text=action.text))
    own_name = player.name if channel is LegacyChannel.ALLEGIANCE_BROADCAST else ""
    player.send(ChannelLine(channel=channel, sender=own_name, text=action.text))


def _audience(shard: Shard, player: Player, channel: LegacyChannel) -> list[Character] | Notice:
    if channel is LegacyChannel.FELLOWSHIP:
        return [each.character for each in fellowships.fellows(shard, player)] or Notice.NOT_IN_FELLOWSHIP
    sender = player.character
    patron, monarch = sender.patron, sender.monarch
    if monarch is None:
        return Notice.NOT_IN_ALLEGIANCE
    if channel is LegacyChannel.ALLEGIANCE_BROADCAST:
        return lineage.members(monarch) if sender is monarch else Notice.NO_AUTHORITY
    audiences = {LegacyChannel.VASSALS: sender.vassals, LegacyChannel.MONARCH: [monarch]}
    if patron is not None:
        audiences[LegacyChannel.PATRON] = [patron]
        audiences[LegacyChannel.CO_VASSALS] = [patron, *patron.vassals]
    return audiences.get(channel) or Notice.CANNOT_USE_CHANNEL
