"""Swearing, breaking and asking about allegiance. See docs/internals/protocol/allegiance.md, section 3.

There are no officers here, so only the monarch has any authority.
"""

from functools import partial

from farm.sim.social import confirmations, hierarchy, rooms
from farm.sim.world import approach, body, sight
from farm.sim.world.entities import Character, Player
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import Shard, World
from farm.wire.allegiance import (
    MAX_VASSALS,
    AllegianceBoot,
    AllegianceBreak,
    AllegianceInfo,
    AllegianceInfoRequest,
    AllegianceLogon,
    AllegianceSwear,
    AllegianceUpdateRequest,
)
from farm.wire.confirmations import QuestionKind
from farm.wire.message import ServerMessage
from farm.wire.option_table import Option

OATH_METRES = 2.0


def request_update(_shard: Shard, player: Player, _: AllegianceUpdateRequest) -> None:
    """Send the player its allegiance's profile. There is no subscription, whatever the flag says."""
    hierarchy.send_update(player.character)


def swear(shard: Shard, player: Player, action: AllegianceSwear) -> None:
    """Approach the patron and offer an oath. If it is offline, far away or never reached, nothing is said."""
    patron = shard.world.players.get(action.guid)
    if patron and _may_swear(player, patron) and sight.find(shard, player, patron.guid):
        approach.begin(shard, player, patron, OATH_METRES, partial(_ask_patron, shard, player, patron))


def bind(world: World, vassal: Character, patron: Character) -> None:
    """Make an oath hold without the ceremony. Raises `ValueError` if the tree cannot take it."""
    check_oath(vassal, patron)
    hierarchy.link(vassal, patron)
    hierarchy.rebuild(world, vassal)


def check_oath(vassal: Character, patron: Character) -> None:
    """Raise `ValueError` if the tree cannot take an oath."""
    if vassal.patron is not None:
        raise ValueError(f'"{vassal.name}" already has a patron')
    if vassal in {patron, patron.monarch}:
        raise ValueError(f'"{vassal.name}" would be its own follower')
    if len(patron.vassals) >= MAX_VASSALS:
        raise ValueError(f'"{patron.name}" already has {MAX_VASSALS} vassals')


def break_or_kick(shard: Shard, player: Player, action: AllegianceBreak) -> None:
    """Break with the patron or a direct vassal, who may be offline or anywhere. Anyone else is ignored."""
    sender, target = player.character, shard.world.characters.get(action.guid)
    if target is None or not (sender.patron is target or target.patron is sender):
        return
    vassal, patron = (sender, target) if sender.patron is target else (target, sender)
    hierarchy.cut(vassal, patron)
    target.send(line(f"{player.name} has broken their Allegiance to you!"))
    player.send(line(f"You have broken your Allegiance to {target.shown_name}!"))
    _rebuild_sides(shard.world, sender, target)
    _change_room(vassal)
    hierarchy.send_update(sender)


def request_info(shard: Shard, player: Player, action: AllegianceInfoRequest) -> None:
    """Send the monarch the profile of a member, online or not."""
    if subject := _member_named(shard, player, action.name, "this allegiance"):
        player.send(AllegianceInfo(guid=subject.guid, profile=hierarchy.profile(subject)))


def boot(shard: Shard, player: Player, action: AllegianceBoot) -> None:
    """Cut any member from its patron. Its followers go with it."""
    target = _member_named(shard, player, action.name, "allegiance")
    if target is None:
        return
    if (patron := target.patron) is None:
        player.send(line("You cannot boot yourself from the allegiance."))
        return
    hierarchy.cut(target, patron)
    _rebuild_sides(shard.world, patron, target)
    _change_room(target)
    player.send(line(f"{target.shown_name} has been removed from the allegiance."))
    target.send(line("You have been booted from the allegiance!"))


def release(world: World, character: Character) -> None:
    """Cut every link of a character that is deleted for good."""
    if patron := character.patron:
        hierarchy.cut(character, patron)
        hierarchy.rebuild(world, patron)
    for vassal in list(character.vassals):
        hierarchy.cut(vassal, character)
        hierarchy.rebuild(world, vassal)


def announce_logon(character: Character) -> None:
    """Tell the members who ask for it that the character has come or gone."""
    for member in hierarchy.members(character.monarch or character):
        if member is not character and member.options.has(Option.DISPLAY_ALLEGIANCE_LOGON_NOTIFICATIONS):
            member.send(AllegianceLogon(guid=character.guid, online=character.online))


def _may_swear(player: Player, target: Player) -> bool:
    """Whether the player may swear to the target. If not, it has been told why."""
    vassal, patron = player.character, target.character
    refusal: list[ServerMessage]
    if vassal.olthoi:
        refusal = [Notice.OLTHOI_CANNOT_SWEAR.plain()]
    elif patron.olthoi:
        refusal = [line("The Olthoi have loyalty only to their Olthoi Queen!"), Notice.NONE.plain()]
    elif patron.options.has(Option.IGNORE_ALLEGIANCE_REQUESTS):
        refusal = [line("Your offer of allegiance was ignored."), Notice.OATH_IGNORED.plain()]
    elif vassal.patron is not None:
        refusal = [line("You've already sworn allegiance."), Notice.ALREADY_SWORN.plain()]
    elif vassal is patron:
        refusal = [line("You cannot swear allegiance to yourself.")]
    elif len(patron.vassals) >= MAX_VASSALS:
        refusal = [line(f"{target.name} already has the maximum # of vassals")]
    elif vassal is patron.monarch:
        refusal = [line(f"You cannot swear allegiance to {target.name}.")]
    elif vassal.house and vassal.house.mansion:
        refusal = [Notice.OWNS_A_MANSION.plain()]
    else:
        return True
    player.send(*refusal)
    return False


def _ask_patron(shard: Shard, player: Player, patron: Player, arrived: bool, /) -> None:  # noqa: FBT001
    if arrived and _may_swear(player, patron):
        on_answer = partial(_take_answer, shard, player.character, patron)
        if not confirmations.ask(shard, patron, QuestionKind.ALLEGIANCE, player.name, on_answer):
            player.send(line(f"{patron.name} is busy."))


def _take_answer(shard: Shard, vassal: Character, patron: Player, accepted: bool | None, /) -> None:  # noqa: FBT001
    player = vassal.player
    if player is None:
        return
    if not accepted:
        what = "did not respond to" if accepted is None else "has declined"
        player.send(line(f"{patron.name} {what} your offer of allegiance."))
    elif _may_swear(player, patron):
        hierarchy.link(vassal, patron.character)
        patron.send(line(f"{player.name} has sworn Allegiance to you."))
        player.send(line(f"{patron.name} has accepted your oath of Allegiance!"))
        body.show_pose(player, body.Motion.KNEEL)
        hierarchy.rebuild(shard.world, vassal)
        hierarchy.send_update(vassal)
        if rooms.listens(vassal, rooms.ALLEGIANCE):
            rooms.join(player, rooms.ALLEGIANCE)


def _member_named(shard: Shard, player: Player, name: str, where: str) -> Character | None:
    """The member that a monarch names. For anything else, the player has been told why not."""
    monarch, found = player.character.monarch, shard.world.find(name)
    if monarch is None:
        player.send(Notice.NOT_IN_ALLEGIANCE.plain())
    elif monarch is not player.character:
        player.send(Notice.NO_AUTHORITY.plain())
    elif found is None:
        player.send(line(f"{name} not found"))
    elif found.monarch is not monarch:
        player.send(line(f"{name} not found in {where}"))
    else:
        return found
    return None


def _rebuild_sides(world: World, *sides: Character) -> None:
    """Rebuild both sides of a break. A party that is left alone hears of it last."""
    for side in sorted(sides, key=lambda side: side.patron is None and not side.vassals):
        hierarchy.rebuild(world, side)


def _change_room(root: Character) -> None:
    """Move the side that split off to its new room. A listener that is left alone keeps a stale one."""
    for player in filter(None, (member.player for member in hierarchy.members(root))):
        if rooms.listens(player.character, rooms.ALLEGIANCE):
            rooms.leave(player, rooms.ALLEGIANCE)
            rooms.join(player, rooms.ALLEGIANCE)
        else:
            player.send(rooms.numbers(player))
