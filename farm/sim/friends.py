"""The friends list: adding to it, and hearing of a friend's coming and going."""

from farm.sim.characters import Character
from farm.sim.notices import line
from farm.sim.shard import Shard
from farm.sim.world import Player
from farm.wire.chat import AddFriend, Friend, FriendsUpdate
from farm.wire.option_table import Option

_ADDED, _STATUS_CHANGED = 1, 4


def add(shard: Shard, player: Player, action: AddFriend) -> None:
    """The friend is not asked, and need not be online."""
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
            FriendsUpdate(friends=(_entry(friend),), kind=_ADDED),
            line(f"{friend.shown_name} has been added to your friends list."),
        )


def whole_list(character: Character) -> FriendsUpdate:
    """For the entry into the world."""
    return FriendsUpdate(friends=tuple(map(_entry, character.friends)))


def seems_online(character: Character) -> bool:
    """What its friends are told."""
    return character.online and not character.options.has(Option.APPEAR_OFFLINE)


def announce(character: Character, *, seemed_online: bool) -> None:
    """Tell those who list the character, if its status is no longer what it was."""
    if seems_online(character) == seemed_online:
        return
    news = line(f"{character.shown_name} has {'gone offline' if seemed_online else 'come online'}.")
    for other in character.friend_of:
        other.send(FriendsUpdate(friends=(_entry(character),), kind=_STATUS_CHANGED), news)


def _entry(friend: Character) -> Friend:
    return Friend(guid=friend.guid, online=seems_online(friend), name=friend.shown_name)
