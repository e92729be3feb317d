"""Which rule takes which message, and in which state. Any other message is acked and dropped."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from farm.sim.login import authentication, presence, roster
from farm.sim.net.connection import State
from farm.sim.play import (
    advancement,
    appraising,
    attacks,
    casting,
    corpses,
    death,
    giving,
    handling,
    heartbeat,
    jumps,
    monsters,
    reports,
    supplies,
    travel,
    using,
    vendors,
    wielding,
)
from farm.sim.social import allegiances, chat, confirmations, fellowships, options, rooms
from farm.sim.world.entities import Player, Session
from farm.sim.world.state import Shard
from farm.wire import allegiance, fellowship, login, magic
from farm.wire import chat as wire_chat
from farm.wire.advancement import RaiseAttribute, RaiseSkill, RaiseVital, TrainSkill
from farm.wire.appraisal import Appraise
from farm.wire.buffer import Direction, MalformedError, Reader
from farm.wire.combat import CancelAttack, MeleeAttack, MissileAttack
from farm.wire.confirmations import ConfirmationResponse
from farm.wire.creation import CreateRequest
from farm.wire.items import CloseContainer, Drop, DropPart, Give, Merge, PutInContainer, Split, Wield
from farm.wire.message import Message, read_header
from farm.wire.movement import AutonomousPosition, Jump, MoveToState
from farm.wire.objects import QueryHealth, Use, UseWithTarget
from farm.wire.options import SetCharacterOptions, SetSingleOption
from farm.wire.recalls import Suicide
from farm.wire.turbine_chat import RoomSay
from farm.wire.vendors import Buy, Sell


def _arrive(shard: Shard, player: Player, action: login.LoginComplete) -> None:
    presence.complete_login(shard, player, action)
    heartbeat.start(shard, player)
    monsters.notice(shard, player)


AT_ROSTER: Mapping[type[Message], Callable[[Shard, Session, Any], None]] = {
    login.DatInterrogationResponse: authentication.check_dat_files,
    CreateRequest: roster.create,
    login.DeleteRequest: roster.delete,
    login.RestoreRequest: roster.restore,
    login.EnterWorldRequest: presence.request_entry,
    login.EnterWorld: presence.enter,
}
IN_WORLD: Mapping[type[Message], Callable[[Shard, Player, Any], None]] = {
    login.LoginComplete: _arrive,
    login.PingRequest: presence.ping,
    login.LogOffRequest: presence.request_logoff,
    SetSingleOption: options.set_one,
    SetCharacterOptions: options.set_all,
    fellowship.FellowshipCreate: fellowships.create,
    fellowship.FellowshipRecruit: fellowships.recruit,
    fellowship.FellowshipQuit: fellowships.quit_or_disband,
    fellowship.FellowshipDismiss: fellowships.dismiss,
    fellowship.FellowshipAssignLeader: fellowships.assign_leader,
    fellowship.FellowshipSetOpen: fellowships.set_open,
    fellowship.FellowshipPanel: fellowships.set_panel,
    ConfirmationResponse: confirmations.answer,
    allegiance.AllegianceUpdateRequest: allegiances.request_update,
    allegiance.AllegianceSwear: allegiances.swear,
    allegiance.AllegianceBreak: allegiances.break_or_kick,
    allegiance.AllegianceInfoRequest: allegiances.request_info,
    allegiance.AllegianceBoot: allegiances.boot,
    wire_chat.Talk: chat.talk,
    wire_chat.Emote: chat.emote,
    wire_chat.SoulEmote: chat.emote,
    wire_chat.TellByName: chat.tell_by_name,
    wire_chat.TellByGuid: chat.tell_by_guid,
    wire_chat.SetAway: chat.set_away,
    wire_chat.SetAwayText: chat.set_away_text,
    wire_chat.ChannelSay: chat.say_on_channel,
    wire_chat.AddFriend: chat.add_friend,
    wire_chat.RemoveFriend: chat.remove_friend,
    wire_chat.SquelchChatType: chat.squelch,
    RoomSay: rooms.say,
    AutonomousPosition: reports.report,
    MoveToState: reports.change_keys,
    Jump: jumps.jump,
    Use: using.use,
    UseWithTarget: supplies.use_on,
    Give: giving.give,
    Wield: wielding.wield,
    PutInContainer: handling.move,
    Split: handling.split,
    Merge: handling.merge,
    Drop: handling.drop,
    DropPart: handling.drop_part,
    Buy: vendors.deal,
    Sell: vendors.deal,
    Appraise: appraising.appraise,
    CloseContainer: corpses.close,
    QueryHealth: monsters.select,
    MeleeAttack: attacks.attack,
    MissileAttack: attacks.attack,
    CancelAttack: attacks.cancel,
    magic.ChangeCombatMode: wielding.change_mode,
    magic.CastTargetedSpell: casting.cast,
    magic.CastUntargetedSpell: casting.cast,
    magic.RemoveSpell: supplies.forget,
    RaiseAttribute: advancement.raise_attribute,
    RaiseVital: advancement.raise_vital,
    RaiseSkill: advancement.raise_skill,
    TrainSkill: advancement.train,
    Suicide: death.commit_suicide,
    **dict.fromkeys(travel.RECALLS, travel.recall),
}
# ACE acts while it reads, so these have an effect even when the rest of them is malformed.
CUT_SHORT: Mapping[type[Message], Callable[[Shard, Any, Reader], None]] = {
    CreateRequest: roster.create_cut_short,
    SetCharacterOptions: options.set_all_cut_short,
}


def dispatch(shard: Shard, session: Session, data: bytes) -> None:
    """Run the rule for a message, if there is one for the session's state."""
    if session.state is State.AT_ROSTER:
        _run(AT_ROSTER, shard, session, data)
    elif session.state is State.IN_WORLD and session.player is not None and session.player.online:
        _run(IN_WORLD, shard, session.player, data)


def _run(
    rules: Mapping[type[Message], Callable[..., None]], shard: Shard, sender: Session | Player, data: bytes
) -> None:
    try:
        header = read_header(data, Direction.TO_SERVER)
    except MalformedError:
        return
    kind = header.message_type
    if kind is None or kind not in rules:
        return
    try:
        message = kind.read(Reader(data, header.direction, header.body_offset))
    except MalformedError:
        if kind in CUT_SHORT:
            with suppress(MalformedError):
                CUT_SHORT[kind](shard, sender, Reader(data, header.direction, header.body_offset))
    else:
        rules[kind](shard, sender, message)
