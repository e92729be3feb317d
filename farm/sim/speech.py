"""Speech, emotes and tells. Nothing limits their rate or length.

See docs/internals/protocol/chat.md, section 3.
"""

from farm.sim import commands, gags, sight
from farm.sim.notices import Notice, line
from farm.sim.shard import Shard
from farm.sim.world import CREATURE, Player
from farm.wire.chat import (
    ChatType,
    Emote,
    HearEmote,
    HearSoulEmote,
    HearSpeech,
    HearTell,
    SetAway,
    SetAwayText,
    SoulEmote,
    Talk,
    TellByGuid,
    TellByName,
)

DEFAULT_AWAY_TEXT = "I am currently away from the keyboard."


def talk(shard: Shard, player: Player, action: Talk) -> None:
    """Only `@` begins a command; text that begins with `/` is spoken."""
    if action.text.startswith("@"):
        commands.run(shard, player, action.text[1:])
    elif not gags.silences(player):
        shard.log_speech(player, "say", action.text)
        sight.within_earshot(player, HearSpeech(text=action.text, sender=player.name, guid=player.guid))


def emote(shard: Shard, player: Player, action: Emote | SoulEmote) -> None:
    """Both kinds carry as far as speech."""
    if not gags.silences(player):
        heard = HearSoulEmote if isinstance(action, SoulEmote) else HearEmote
        shard.log_speech(player, "emote", action.text)
        sight.within_earshot(player, heard(guid=player.guid, sender=player.name, text=action.text))


def tell_by_name(shard: Shard, player: Player, action: TellByName) -> None:
    """At any distance."""
    if gags.silences(player):
        return
    character = shard.world.find(action.name.strip())
    if character is None or (target := character.player) is None:
        player.send(Notice.NOT_AVAILABLE.plain())
        return
    if target is not player:
        _echo(player, target.name, action.text)
    if target.away:
        player.send(Notice.AWAY.about(f"{target.name} is away: {target.away_text or DEFAULT_AWAY_TEXT}"))
    _deliver(shard, player, target, action.text)


def tell_by_guid(shard: Shard, player: Player, action: TellByGuid) -> None:
    """Only close by, with no away notice. The echo comes even to a sender who is gagged."""
    target = sight.find(shard, player, action.guid)
    if isinstance(target, Player):
        _echo(player, target.name, action.text)
        if not gags.silences(player):
            _deliver(shard, player, target, action.text)
    elif target is not None and target.description.item_type & CREATURE:
        _echo(player, target.description.name, action.text)
        shard.log_speech(player, "tell", action.text, to=target.description.name)
    else:
        player.send(Notice.NOT_AVAILABLE.plain())


def set_away(_: Shard, player: Player, action: SetAway) -> None:
    """Tells are still delivered."""
    player.away = action.away


def set_away_text(_: Shard, player: Player, action: SetAwayText) -> None:
    """A blank text brings back the default."""
    player.away_text = action.text if action.text.strip() else ""


def _echo(player: Player, name: str, text: str) -> None:
    player.send(line(f'You tell {name}, "{text}"', ChatType.OUTGOING_TELL))


def _deliver(shard: Shard, player: Player, target: Player, text: str) -> None:
    shard.log_speech(player, "tell", text, to=target.character.name)
    target.send(HearTell(text=text, sender=player.name, guid=player.guid, recipient=target.guid))
