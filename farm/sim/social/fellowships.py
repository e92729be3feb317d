"""The rules of fellowships. See docs/internals/protocol/fellowship.md, sections 3 and 4.

A seat and a player's own idea of its fellowship are separate, as on ACE, and can disagree: a ghost
holds a seat in one fellowship while it belongs to another.
"""

from functools import partial

from farm.model.views import MAX_FELLOWS
from farm.sim.social import confirmations
from farm.sim.world import body
from farm.sim.world.entities import Character, Fellowship, Player
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import Shard
from farm.wire.chat import ChannelLine, ChatType, LegacyChannel
from farm.wire.confirmations import QuestionKind
from farm.wire.fellowship import (
    Fellow,
    FellowDismissed,
    FellowQuit,
    FellowshipAssignLeader,
    FellowshipCreate,
    FellowshipDisbanded,
    FellowshipDismiss,
    FellowshipFullUpdate,
    FellowshipLock,
    FellowshipPanel,
    FellowshipQuit,
    FellowshipRecruit,
    FellowshipSetOpen,
    FellowUpdate,
    FellowUpdateDone,
    UpdateKind,
)
from farm.wire.message import ServerMessage
from farm.wire.option_table import Option

EVEN_SPLIT_SPREAD = 5
SHARING_SPREAD = 10

_LOOT_IN_FULL_UPDATE, _LOOT_IN_FELLOW_UPDATE = 0x10, 0x02
_LOOTING_ENDS = line("You no longer have permission to loot anyone else's kills.")
_NOW_LOCKED = ChannelLine(
    channel=LegacyChannel.FELLOWSHIP_NOTICE,
    sender="",
    text="Your fellowship is now locked.  You may not recruit new members.  If you leave the fellowship,"
    " you have 15 minutes to be recruited back into the fellowship.",
)

RETURN_SECONDS = 600
"""How long a member who quit a locked fellowship may return, although the notice says 15 minutes."""

_OLTHOI_REFUSAL = "The Olthoi's hunger for destruction is too great to understand a request for fellowship."


def create(shard: Shard, player: Player, action: FellowshipCreate) -> None:
    """Found a fellowship. ACE does not look whether the founder is in one already."""
    if player.character.olthoi:
        player.send(Notice.OLTHOI_CANNOT_JOIN.plain())
        return
    player.fellowship = Fellowship(
        name=action.name,
        leader=player.character,
        seats={player.guid: player},
        wants_share_xp=action.share_xp,
        share_xp=action.share_xp,
        share_loot=player.character.options.has(Option.FELLOWSHIP_SHARE_LOOT),
    )
    _send_full_update(shard, player)
    player.send(FellowUpdateDone())


def recruit(shard: Shard, recruiter: Player, action: FellowshipRecruit) -> None:
    """Offer a player a seat, or refuse in ACE's order. Distance and level play no part."""
    target = shard.world.players.get(action.guid)
    if target is None:
        return
    options = target.character.options
    if target.character.olthoi:
        recruiter.send(line(_OLTHOI_REFUSAL), Notice.NONE.plain())
    elif options.has(Option.IGNORE_FELLOWSHIP_REQUESTS):
        notice = line(f"{target.name} is not accepting fellowship requests.", ChatType.FELLOWSHIP)
        recruiter.send(notice, Notice.IGNORES_FELLOWSHIP_REQUESTS.plain())
    elif recruiter.fellowship is None:
        return
    elif refusal := _refusal(shard, recruiter.fellowship, recruiter, target):
        recruiter.send(refusal)
    elif options.has(Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS):
        _join(shard, recruiter, target)
    else:
        on_answer = partial(_take_answer, shard, recruiter.character, target)
        if not confirmations.ask(shard, target, QuestionKind.FELLOWSHIP, recruiter.name, on_answer):
            recruiter.send(line(f"{target.name} is busy."))


def _seat(shard: Shard, fellowship: Fellowship, newcomer: Player) -> None:
    """Add a member and tell everyone."""
    fellowship.seats[newcomer.guid] = newcomer
    newcomer.fellowship = fellowship
    _recompute_sharing(shard, fellowship)
    others = [member for member in _members(shard, fellowship) if member is not newcomer]
    for member in others:
        # ACE puts the sharing of XP where that of loot belongs.
        member.send(_fellow_update(newcomer, UpdateKind.FULL, loot=fellowship.share_xp))
        if fellowship.share_loot:
            _permit_looting(member, newcomer)
            _permit_looting(newcomer, member)
    _update_all(shard, fellowship)


def quit_or_disband(shard: Shard, player: Player, action: FellowshipQuit) -> None:
    """Leave the fellowship or end it. A request to disband from anyone but the leader does nothing."""
    if not action.disband:
        leave(shard, player)
    elif (fellowship := player.fellowship) and fellowship.leader is player.character:
        for member in _members(shard, fellowship):
            member.send(FellowshipDisbanded())
            if fellowship.share_loot:
                member.send(_LOOTING_ENDS)
            member.fellowship = None


def leave(shard: Shard, player: Player) -> None:
    """Take the player out, as it asked or as it logs off. A full update follows only if the lead passes."""
    fellowship = player.fellowship
    if fellowship is None:
        return
    player.fellowship = None
    del fellowship.seats[player.guid]
    if fellowship.locked:
        fellowship.departed[player.guid] = int(shard.timers.unix_time)
    was_leader = fellowship.leader is player.character
    player.send(FellowQuit(guid=player.guid))
    if was_leader:
        player.send(_LOOTING_ENDS)
    for member in _members(shard, fellowship):
        member.send(FellowQuit(guid=player.guid))
        if fellowship.share_loot:
            member.send(line(f"You have lost permission to loot the kills of {player.name}."))
            player.send(line(f"{member.name} does not have permission to loot your kills."))
    if was_leader:
        _pass_lead_at_random(shard, fellowship)
    _recompute_sharing(shard, fellowship)


def dismiss(shard: Shard, player: Player, action: FellowshipDismiss) -> None:
    """Put a member out. It is not recorded as departed, so it cannot return to a locked fellowship."""
    fellowship = _led_by(player)
    if fellowship is None:
        return
    target = shard.world.players.get(action.guid)
    if action.guid == player.guid:
        player.send(line("You can't dismiss yourself from the fellowship"))
    elif target is not None and target in (members := _members(shard, fellowship)):
        notice = line(f"{target.name} dismissed from fellowship", ChatType.FELLOWSHIP)
        for member in members:
            member.send(FellowDismissed(guid=target.guid), notice)
        del fellowship.seats[target.guid]
        target.fellowship = None
        _recompute_sharing(shard, fellowship)
        _update_all(shard, fellowship)


def assign_leader(shard: Shard, player: Player, action: FellowshipAssignLeader) -> None:
    """Pass the lead. Sharing is not recomputed, although it depends on the leader's level."""
    fellowship, target = player.fellowship, shard.world.players.get(action.guid)
    if fellowship is None or fellowship.leader is not player.character or target is None or target is player:
        return
    if target.fellowship is fellowship:
        player.send(Notice.PASSED_THE_LEAD.about(target.name))
        _pass_lead(shard, fellowship, target)
    else:
        player.send(line(f"{target.name} is not a member of the fellowship!"))


def set_open(shard: Shard, player: Player, action: FellowshipSetOpen) -> None:
    """Let every member recruit, or only the leader. Everyone is told, even if nothing changes."""
    fellowship = _led_by(player)
    if fellowship is None:
        return
    if fellowship.locked:
        player.send(Notice.FELLOWSHIP_LOCKED.plain())
        return
    fellowship.open = action.open
    notice = Notice.FELLOWSHIP_NOW_OPEN if action.open else Notice.FELLOWSHIP_NOW_CLOSED
    _update_all(shard, fellowship, notice.about(fellowship.name))


def set_panel(shard: Shard, player: Player, action: FellowshipPanel) -> None:
    """Note whether the player wants its fellows' vitals. The flag outlasts any one fellowship."""
    player.panel_open = action.open
    if action.open:
        _send_full_update(shard, player)


def lock(shard: Shard, fellowship: Fellowship, quest: str) -> None:
    """Lock a fellowship, as a quest script does. Nothing unlocks it."""
    fellowship.locked, fellowship.open = True, False
    fellowship.departed.clear()
    earlier = fellowship.locks.get(quest)
    counter = earlier.counter + 1 if earlier else 1
    fellowship.locks[quest] = FellowshipLock(time=int(shard.timers.unix_time), counter=counter)
    _update_all(shard, fellowship, _NOW_LOCKED)


def announce_level(shard: Shard, player: Player) -> None:
    """Tell the fellows of a new level, only as text. Nothing sends the recomputed flags."""
    if fellowship := player.fellowship:
        _recompute_sharing(shard, fellowship)
        for member in _members(shard, fellowship):
            if member is not player:
                member.send(line(f"{player.name} is now level {player.character.level}!"))


def announce_vitals(shard: Shard, player: Player) -> None:
    """Send the player's vitals to each member whose panel is open, the player included."""
    if fellowship := player.fellowship:
        for member in _members(shard, fellowship):
            if member.panel_open:
                member.send(_fellow_update(player, UpdateKind.VITALS, loot=fellowship.share_loot))


def announce_death(shard: Shard, player: Player) -> None:
    """Tell the other members that the player has died."""
    for member in fellows(shard, player):
        if member is not player:
            member.send(line(f"Your fellow {player.name} has died!"))


def fellows(shard: Shard, player: Player) -> list[Player]:
    """The members of the player's fellowship, itself included, or nobody."""
    return _members(shard, player.fellowship) if player.fellowship else []


def _led_by(player: Player) -> Fellowship | None:
    """The fellowship that the player leads. An ordinary member is told that it does not."""
    if player.fellowship and player.fellowship.leader is not player.character:
        player.send(Notice.MUST_BE_LEADER.plain())
        return None
    return player.fellowship


def _members(shard: Shard, fellowship: Fellowship) -> list[Player]:
    """Everyone with a seat. Only when ACE lists them does it drop ghosts who belong nowhere any more."""
    gone = [
        each for each in fellowship.seats.values() if not each.fellowship or each.session.player is not each
    ]
    if gone:
        for ghost in gone:
            del fellowship.seats[ghost.guid]
        if any(ghost.character is fellowship.leader for ghost in gone):
            _pass_lead_at_random(shard, fellowship)
        _recompute_sharing(shard, fellowship)
        _update_all(shard, fellowship)
    return list(fellowship.seats.values())


def _pass_lead_at_random(shard: Shard, fellowship: Fellowship) -> None:
    if members := _members(shard, fellowship):
        _pass_lead(shard, fellowship, shard.random.choice(members))


def _pass_lead(shard: Shard, fellowship: Fellowship, successor: Player) -> None:
    fellowship.leader = successor.character
    _update_all(shard, fellowship, Notice.NOW_LEADER.about(successor.name))


def _recompute_sharing(shard: Shard, fellowship: Fellowship) -> None:
    levels = [member.character.level for member in _members(shard, fellowship)]
    if all(level >= shard.settings.even_split_level for level in levels):
        spread = 0
    else:
        spread = max(abs(level - fellowship.leader.level) for level in levels)
    fellowship.share_xp = fellowship.wants_share_xp and spread <= SHARING_SPREAD
    fellowship.even_split = spread <= EVEN_SPLIT_SPREAD


def _permit_looting(looter: Player, owner: Player) -> None:
    looter.send(
        line(f"{owner.name} has given you permission to loot his or her kills."),
        line(f"{owner.name} may now loot your kills."),
    )


def _update_all(shard: Shard, fellowship: Fellowship, *first: ServerMessage) -> None:
    for member in _members(shard, fellowship):
        member.send(*first)
        _send_full_update(shard, member)


def _send_full_update(shard: Shard, player: Player) -> None:
    """Describe the player's own fellowship, so a ghost gets its new one whichever has changed."""
    fellowship = player.fellowship
    if fellowship is None:
        return
    members = {each.guid: _fellow(each, _LOOT_IN_FULL_UPDATE) for each in _members(shard, fellowship)}
    player.send(
        FellowshipFullUpdate(
            members=members,
            name=fellowship.name,
            leader=fellowship.leader.guid,
            share_xp=fellowship.share_xp,
            even_split=fellowship.even_split,
            open=fellowship.open,
            locked=fellowship.locked,
            departed=fellowship.departed,
            locks=fellowship.locks,
        )
    )


def _fellow_update(player: Player, kind: UpdateKind, *, loot: bool) -> FellowUpdate:
    return FellowUpdate(
        guid=player.guid, fellow=_fellow(player, _LOOT_IN_FELLOW_UPDATE if loot else 0), kind=kind
    )


def _fellow(player: Player, share_loot: int) -> Fellow:
    current, most = player.character.vitals, player.character.max_vitals
    return Fellow(
        level=player.character.level,
        max_health=most.health,
        max_stamina=most.stamina,
        max_mana=most.mana,
        health=current.health,
        stamina=current.stamina,
        mana=current.mana,
        share_loot=share_loot,
        name=player.name,
    )


def _refusal(shard: Shard, fellowship: Fellowship, recruiter: Player, target: Player) -> ServerMessage | None:
    if fellowship.leader is not recruiter.character and not fellowship.open:
        return Notice.MUST_BE_LEADER.plain()
    left_at = fellowship.departed.get(target.guid)
    if fellowship.locked and (left_at is None or shard.timers.unix_time - left_at > RETURN_SECONDS):
        return Notice.LOCKED_OUT_OF_FELLOWSHIP.about(target.name)
    if len(fellowship.seats) >= MAX_FELLOWS:
        return Notice.FELLOWSHIP_FULL.plain()
    if target.fellowship is not None or target.guid in fellowship.seats:
        return line(f"{target.name} is already a member of a Fellowship.")
    if target.busy:
        return line(f"{target.name} is busy.")
    return None


def _take_answer(shard: Shard, asker: Character, target: Player, accepted: bool | None, /) -> None:  # noqa: FBT001
    recruiter = asker.player
    if recruiter is None:
        return
    if not accepted:
        what = "did not respond to" if accepted is None else "has declined"
        recruiter.send(line(f"{target.name} {what} your offer of fellowship."))
    elif target.online:
        _join(shard, recruiter, target)


def _join(shard: Shard, recruiter: Player, target: Player) -> None:
    """Seat the target in the recruiter's fellowship of this moment. Only its size is checked again."""
    fellowship = recruiter.fellowship
    if fellowship is None:
        return
    if len(fellowship.seats) >= MAX_FELLOWS:
        recruiter.send(Notice.FELLOWSHIP_FULL.plain())
        return
    _seat(shard, fellowship, target)
    body.show_gesture(recruiter, body.Motion.BOW)
