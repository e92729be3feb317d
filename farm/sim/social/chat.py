"""Speech, emotes, tells, legacy channels, gags and friends. Nothing limits a line's rate or length.

See docs/internals/protocol/chat.md, section 3.
"""

from functools import partial

from farm.sim.social import commands, fellowships, hierarchy
from farm.sim.world import sight
from farm.sim.world.entities import CREATURE, Character, Player
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import Shard
from farm.wire.chat import (
    AddFriend,
    ChannelLine,
    ChannelSay,
    ChatType,
    Emote,
    Friend,
    FriendsChange,
    FriendsUpdate,
    HearEmote,
    HearSoulEmote,
    HearSpeech,
    HearTell,
    LegacyChannel,
    RemoveFriend,
    SetAway,
    SetAwayText,
    SoulEmote,
    SquelchChatType,
    Talk,
    TellByGuid,
    TellByName,
    TransientString,
)
from farm.wire.option_table import Option

DEFAULT_AWAY_TEXT = "I am currently away from the keyboard."
GAG_SECONDS = 300.0

_STAFF_CHANNELS = {0x1, 0x2, 0x4, 0x8, 0x10, 0x20, 0x200}
_PLAYER_CHANNELS = set(LegacyChannel) - {LegacyChannel.FELLOWSHIP_NOTICE}


def talk(shard: Shard, player: Player, action: Talk) -> None:
    """Speak to those nearby, or run a command. Only `@` begins one; text that begins with `/` is spoken."""
    if action.text.startswith("@"):
        commands.run(shard, player, action.text[1:])
    elif not is_silenced(player):
        shard.log_speech(player, "say", action.text)
        sight.within_earshot(player, HearSpeech(text=action.text, sender=player.name, guid=player.guid))


def emote(shard: Shard, player: Player, action: Emote | SoulEmote) -> None:
    """Pass on an emote of either kind, as far as speech carries."""
    if not is_silenced(player):
        heard = HearSoulEmote if isinstance(action, SoulEmote) else HearEmote
        shard.log_speech(player, "emote", action.text)
        sight.within_earshot(player, heard(guid=player.guid, sender=player.name, text=action.text))


def tell_by_name(shard: Shard, player: Player, action: TellByName) -> None:
    """Pass on a tell to a named character, at any distance."""
    if is_silenced(player):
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
    """Pass on a tell to someone close by, with no away notice. Even a gagged sender gets the echo."""
    target = sight.find(shard, player, action.guid)
    if isinstance(target, Player):
        _echo(player, target.name, action.text)
        if not is_silenced(player):
            _deliver(shard, player, target, action.text)
    elif target is not None and target.description.item_type & CREATURE:
        _echo(player, target.description.name, action.text)
        shard.log_speech(player, "tell", action.text, to=target.description.name)
    else:
        player.send(Notice.NOT_AVAILABLE.plain())


def squelch(_shard: Shard, player: Player, action: SquelchChatType) -> None:
    """Stop or resume the texts of spells. No other type of line can be squelched here."""
    if action.chat_type != ChatType.MAGIC:
        return
    squelched = player.character.squelched
    changes = action.squelch != (ChatType.MAGIC in squelched)
    if changes:
        squelched ^= {ChatType.MAGIC}
    state = "squelched" if action.squelch else "unsquelched"
    player.send(line(f"The Magic channel {'has been' if changes else 'is already'} {state}."))


def set_away(_: Shard, player: Player, action: SetAway) -> None:
    """Mark the player as away or back. Tells are still delivered."""
    player.away = action.away


def set_away_text(_: Shard, player: Player, action: SetAwayText) -> None:
    """Set the answer to tells while away. A blank text brings back the default."""
    player.away_text = action.text if action.text.strip() else ""


def say_on_channel(shard: Shard, player: Player, action: ChannelSay) -> None:
    """Speak on a legacy channel, which heeds neither gags nor listen options.

    The sender's own copy has no name, except in an allegiance broadcast.
    """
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


def gag(shard: Shard, character: Character, seconds: float) -> None:
    """Gag a character, in place of any earlier gag. 0 seconds lifts it."""
    player = character.player
    if player and player.gag:
        player.gag.cancel()
        if not seconds:
            _lift_gag(player)
    character.gag_seconds = seconds
    if player:
        resume_gag(shard, player)


def resume_gag(shard: Shard, player: Player) -> None:
    """Let a gag run on when the character enters the world, since it runs down only online."""
    if player.character.gag_seconds:
        player.gag = shard.timers.after(player.character.gag_seconds, partial(_lift_gag, player))
        _tell_of_gag(player, "Your chat privileges have been suspended.")


def pause_gag(shard: Shard, player: Player) -> None:
    """Keep what is left of a gag when the character leaves the world."""
    if player.gag:
        player.gag.cancel()
        player.character.gag_seconds = player.gag.due - shard.timers.now


def is_silenced(player: Player) -> bool:
    """Whether the player is gagged. If so, it has been told."""
    if player.gag:
        _tell_of_gag(
            player, "You are unable to talk locally, globally, or send tells because you have been gagged."
        )
    return player.gag is not None


def add_friend(shard: Shard, player: Player, action: AddFriend) -> None:
    """Add to the friends list. The friend is not asked, and need not be online."""
    friend = shard.world.find(action.name)
    if friend is player.character:
        player.send(line("Sorry, but you can't be friends with yourself."))
    elif friend is None:
        player.send(line("That character does not exist"))
    elif friend in player.character.friends:
        player.send(line("That character is already in your friends list"))
    else:
        player.character.friends.append(friend)
        friend.friend_of.append(player.character)
        player.send(
            FriendsUpdate(friends=(_friend_entry(friend),), kind=FriendsChange.ADDED),
            line(f"{friend.shown_name} has been added to your friends list."),
        )


def remove_friend(_shard: Shard, player: Player, action: RemoveFriend) -> None:
    """Take a friend off the list."""
    friend = next((each for each in player.character.friends if each.guid == action.guid), None)
    if friend is None:
        player.send(line("That character is not in your friends list!"))
        return
    player.character.friends.remove(friend)
    friend.friend_of.remove(player.character)
    player.send(
        FriendsUpdate(friends=(_friend_entry(friend),), kind=FriendsChange.REMOVED),
        line(f"{friend.shown_name} has been removed from your friends list."),
    )


def friends_list(character: Character) -> FriendsUpdate:
    """The whole friends list, for the entry into the world."""
    return FriendsUpdate(friends=tuple(map(_friend_entry, character.friends)))


def seems_online(character: Character) -> bool:
    """Whether the character's friends are told that it is online."""
    return character.online and not character.options.has(Option.APPEAR_OFFLINE)


def announce_to_friends(character: Character, *, seemed_online: bool) -> None:
    """Tell those who list the character, if its status is no longer what it was."""
    if seems_online(character) == seemed_online:
        return
    news = line(f"{character.shown_name} has {'gone offline' if seemed_online else 'come online'}.")
    for other in character.friend_of:
        other.send(FriendsUpdate(friends=(_friend_entry(character),), kind=FriendsChange.STATUS), news)


def _echo(player: Player, name: str, text: str) -> None:
    player.send(line(f'You tell {name}, "{text}"', ChatType.OUTGOING_TELL))


def _deliver(shard: Shard, player: Player, target: Player, text: str) -> None:
    shard.log_speech(player, "tell", text, to=target.character.name)
    target.send(HearTell(text=text, sender=player.name, guid=player.guid, recipient=target.guid))


def _audience(shard: Shard, player: Player, channel: LegacyChannel) -> list[Character] | Notice:
    if channel is LegacyChannel.FELLOWSHIP:
        return [each.character for each in fellowships.fellows(shard, player)] or Notice.NOT_IN_FELLOWSHIP
    sender = player.character
    patron, monarch = sender.patron, sender.monarch
    if monarch is None:
        return Notice.NOT_IN_ALLEGIANCE
    if channel is LegacyChannel.ALLEGIANCE_BROADCAST:
        return hierarchy.members(monarch) if sender is monarch else Notice.NO_AUTHORITY
    audiences = {LegacyChannel.VASSALS: sender.vassals, LegacyChannel.MONARCH: [monarch]}
    if patron is not None:
        audiences[LegacyChannel.PATRON] = [patron]
        audiences[LegacyChannel.CO_VASSALS] = [patron, *patron.vassals]
    return audiences.get(channel) or Notice.CANNOT_USE_CHANNEL


def _lift_gag(player: Player) -> None:
    player.gag, player.character.gag_seconds = None, 0.0
    _tell_of_gag(player, "Your chat privileges have been restored.")


def _tell_of_gag(player: Player, text: str) -> None:
    player.send(TransientString(text=text), line(text, ChatType.WORLD_BROADCAST))


def _friend_entry(friend: Character) -> Friend:
    return Friend(guid=friend.guid, online=seems_online(friend), name=friend.shown_name)
