"""An allegiance's tree: its members, their ranks and its profile.

See docs/internals/protocol/allegiance.md.
"""

from farm.sim.world import body
from farm.sim.world.entities import Character
from farm.sim.world.sheets import GENDER, HERITAGE
from farm.sim.world.state import World
from farm.wire.allegiance import (
    MAY_PASS_UP_XP,
    ONLINE,
    AllegianceLink,
    AllegianceMember,
    AllegianceProfile,
    AllegianceUpdate,
    AllegianceUpdateDone,
)
from farm.wire.player import IntProperty
from farm.wire.position import Position
from farm.wire.properties import PublicInstanceId

MAX_RANK = 10

_MONARCH = 26


def members(root: Character) -> list[Character]:
    """The character and its followers at every depth, each after its patron."""
    found, waiting = [], [root]
    while waiting:
        found.append(member := waiting.pop())
        waiting += reversed(member.vassals)
    return found


def link(vassal: Character, patron: Character) -> None:
    """Hang the vassal, with its followers, under the patron. `rebuild` has to follow."""
    vassal.patron, vassal.passes_up_xp = patron, patron.level >= vassal.level
    patron.vassals.append(vassal)
    for member in members(vassal):
        _set_monarch(member, patron.monarch or patron)


def cut(vassal: Character, patron: Character) -> None:
    """Make the vassal the monarch of its followers. `rebuild` has to follow, for both sides."""
    patron.vassals.remove(vassal)
    vassal.patron = None
    for member in members(vassal):
        _set_monarch(member, vassal if vassal.vassals else None)


def rebuild(world: World, member: Character) -> None:
    """Bring the member's allegiance up to date, or end it if the member is alone, and tell those online."""
    root = member.monarch or member
    tree, ranks = members(root), dict[Character, int]()
    monarch = root if root.vassals else None
    if monarch and not monarch.allegiance_room:
        monarch.allegiance_room = world.take_object_guid()
    for each in reversed(tree):
        best, second, *_ = (*sorted((ranks[vassal] for vassal in each.vassals), reverse=True), 0, 0)
        ranks[each] = min(MAX_RANK, max(best, second + 1)) if monarch else 0
        each.followers = sum(vassal.followers + 1 for vassal in each.vassals)
        each.passes_up_xp = each.patron is not None and (each.passes_up_xp or each.patron.level >= each.level)
    changed = {each for each in tree if each.rank != ranks[each]}
    for each in changed:
        each.rank = ranks[each]
    for each in tree:
        if each.monarch is not monarch:
            _set_monarch(each, monarch)
        if each.player and each in changed:
            body.show_int(each.player, IntProperty.ALLEGIANCE_RANK, each.rank)
        send_update(each)


def send_update(character: Character) -> None:
    """Send an online character its profile, whether or not it is in an allegiance."""
    if character.online:
        update = AllegianceUpdate(rank=character.rank, profile=profile(character))
        character.send(update, AllegianceUpdateDone())


def profile(subject: Character) -> AllegianceProfile:
    """The part of the tree round the subject. Its patron hangs under the monarch, whatever the real depth."""
    monarch, patron = subject.monarch, subject.patron
    if monarch is None:
        return AllegianceProfile()
    pairs = [(monarch, patron)] if patron and patron is not monarch else []
    pairs += [(patron, subject)] if patron else []
    pairs += [(subject, vassal) for vassal in subject.vassals]
    return AllegianceProfile(
        total_members=monarch.followers + 1,
        total_followers=subject.followers,
        record_count=len(pairs) + 1,
        room=monarch.allegiance_room,
        hometown=monarch.hometown or Position(),
        name=monarch.shown_name,
        monarch=_record(monarch),
        links=tuple(AllegianceLink(parent=parent.guid, member=_record(child)) for parent, child in pairs),
    )


def _set_monarch(character: Character, monarch: Character | None) -> None:
    character.monarch = monarch
    if player := character.player:
        stamp, guid = player.property_stamp(PublicInstanceId, _MONARCH), monarch.guid if monarch else 0
        player.broadcast(PublicInstanceId(stamp=stamp, guid=player.guid, key=_MONARCH, value=guid))


def _record(member: Character) -> AllegianceMember:
    ints = member.sheet.ints or {}
    return AllegianceMember(
        guid=member.guid,
        flags=ONLINE * member.online | MAY_PASS_UP_XP * member.passes_up_xp,
        gender=ints[GENDER],
        heritage=ints[HERITAGE],
        rank=member.rank,
        level=member.level,
        time_online=0,
        time_sworn=0,
        name=member.shown_name,
    )
