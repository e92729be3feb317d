"""Entering the world, portal space and logging off.

See docs/internals/protocol/login.md, sections 6 and 7.
"""

import math
from dataclasses import replace
from functools import partial

from farm.sim.login import roster
from farm.sim.net.connection import State
from farm.sim.social import allegiances, chat, fellowships, rooms
from farm.sim.world import body, possessions, sight
from farm.sim.world.entities import Character, Player, Session
from farm.sim.world.geography import START, has_sound_facing
from farm.sim.world.notices import line
from farm.sim.world.state import Shard
from farm.wire.chat import PopupString
from farm.wire.login import (
    AccountBoot,
    EnterWorld,
    EnterWorldReady,
    EnterWorldRequest,
    ErrorCode,
    LoggedOff,
    LoginComplete,
    LogOffRequest,
    PingRequest,
    PingResponse,
)
from farm.wire.objects import PlayerCreate
from farm.wire.player import CharacterTitles
from farm.wire.properties import PrivateBool

CONFIRMATION_LAG = 1.0
"""The seconds between a character's leaving the world and the confirmation of its logoff."""

_FORCED_OUT = AccountBoot(reason=" because the character was forced to log off by system")
_ADVENTURER = 1
_NEEDS_COMPONENTS = 68
_FIRST_LOGIN = PopupString(
    text="Welcome to Asheron's Call!\nTo begin your training, speak to the Society Greeter. Walk up to the"
    " Society Greeter using the 'W' key, then double-click on her to initiate a conversation."
)
_WELCOME = line(
    "Welcome to Asheron's Call\n  powered by ACEmulator\n\n"
    "For more information on commands supported by this server, type @acehelp\n"
)


def request_entry(shard: Shard, session: Session, _: EnterWorldRequest) -> None:
    """Take the first step into the world. ACE keeps no record of it; only it heeds a closed world."""
    if shard.shutting_down or not shard.is_open_to(roster.account_of(session)):
        roster.refuse(session, ErrorCode.SERVER_FULL)
    else:
        session.send(EnterWorldReady())


def enter(shard: Shard, session: Session, request: EnterWorld) -> None:
    """Take the second step into the world. Until the character has loaded, actions are dropped."""
    character = roster.find(session, request.guid)
    if shard.shutting_down:
        roster.refuse(session, ErrorCode.SERVER_FULL)
    elif character is None or request.account != character.account.login or character.delete_at is not None:
        roster.refuse(session, ErrorCode.CHARACTER_NOT_OWNED)
    elif character.online:
        roster.refuse(session, ErrorCode.CHARACTER_IN_WORLD)
    elif character.olthoi and not shard.settings.olthoi_allowed:
        roster.refuse(session, ErrorCode.CANNOT_PLACE_CHARACTER)
    else:
        session.move_to_world()
        shard.timers.after(shard.settings.database_seconds, partial(_appear, shard, session, character))


def enter_portal_space(shard: Shard, player: Player) -> None:
    """Put the player into portal space, at entry or for a teleport. The time limit starts again."""
    player.in_portal_space = True
    if player.portal_limit:
        player.portal_limit.cancel()
    player.portal_limit = shard.timers.after(
        shard.settings.portal_seconds, partial(_end_portal_space, shard, player)
    )


def complete_login(shard: Shard, player: Player, _: LoginComplete) -> None:
    """Take the client's word that it has arrived. A surplus LoginComplete repeats the state."""
    player.has_arrived = True
    if not (player.in_portal_space and player.character.stuck_in_portal_space):
        player.in_portal_space = False
        if player.came_by_portal:
            player.portal_at = shard.timers.now
        body.show_state(player)


def ping(_shard: Shard, player: Player, _: PingRequest) -> None:
    """Answer a ping, in order with everything else."""
    player.send(PingResponse())


def check_speed(shard: Shard, player: Player, client_time: float) -> None:
    """Log off a character whose client's echoes keep drifting."""
    if not player.logging_off and player.session.speed_check.fails(client_time, shard.timers.now):
        player.send(line("TimeSync: client speed error"))
        log_off(shard, player)


def request_logoff(shard: Shard, player: Player, _: LogOffRequest) -> None:
    """Log the player off, whatever guid the request names."""
    log_off(shard, player)


def log_off(shard: Shard, player: Player) -> None:
    """Begin a logoff. The character leaves its fellowship at once, and the world only seconds later."""
    if player.logging_off:
        return
    player.logging_off = True
    fellowships.leave(shard, player)
    rooms.leave_all(player)
    body.show_state(player)
    body.show_gesture(player, body.Motion.LOG_OFF)
    if player.character.stuck_logging_off:
        shard.timers.after(shard.settings.stuck_logoff_seconds, partial(_force_out, shard, player))
        return
    seconds = shard.settings.logoff_seconds
    shard.timers.after(seconds - CONFIRMATION_LAG, partial(_vanish, shard, player))
    shard.timers.after(seconds, partial(_confirm_logoff, shard, player.session))


def _appear(shard: Shard, session: Session, character: Character) -> None:
    if session.state is State.GONE:
        return
    _check_facing(shard, character)
    player = Player(character, session)
    _find_cell(shard, player)
    session.player = character.player = shard.world.players[character.guid] = player
    character.logins += 1
    possessions.restore_vanished(character)
    character.account.characters.sort(key=lambda other: other is not character)
    player.send(
        body.describe(character),
        CharacterTitles(current=_ADVENTURER, titles=(_ADVENTURER,)),
        chat.friends_list(character),
        PlayerCreate(guid=player.guid),
        body.create_object(player),
        *body.create_possessions(character),
    )
    if not shard.settings.needs_components:
        player.send(PrivateBool(key=_NEEDS_COMPONENTS, value=False))
    rooms.join_all(player)
    if character.logins == 1:
        player.send(_FIRST_LOGIN)
    player.send(_WELCOME)
    enter_portal_space(shard, player)
    sight.add(shard, player)
    chat.resume_gag(shard, player)
    chat.announce_to_friends(character, seemed_online=False)
    allegiances.announce_logon(character)


def _check_facing(shard: Shard, character: Character) -> None:
    """Warn of a facing that is no rotation. ACE's physics turns NaN into zeros, which are none either."""
    if not has_sound_facing(character.position):
        shard.world.warnings.append(f"{character.name} has the bad facing {character.position.facing}")
        if any(map(math.isnan, character.position.facing)):
            character.position = replace(character.position, facing=(0.0, 0.0, 0.0, 0.0))


def _find_cell(shard: Shard, player: Player) -> None:
    """Put the body in the cell that holds it, unknown to the client, or failing that at its lifestone."""
    terrain, character = shard.world.terrain, player.character
    if terrain.has_cell(character.position) and terrain.is_in_its_cell(character.position):
        return
    if floor := terrain.floor_under(character.position):
        player.body_cell = floor.cell
    else:
        character.position = character.lifestone or START


def _end_portal_space(shard: Shard, player: Player) -> None:
    if player.in_portal_space:
        log_off(shard, player)


def _vanish(shard: Shard, player: Player) -> None:
    character = player.character
    seemed_online = chat.seems_online(character)
    character.player = None
    del shard.world.players[player.guid]
    sight.remove(shard, player)
    chat.pause_gag(shard, player)
    chat.announce_to_friends(character, seemed_online=seemed_online)
    allegiances.announce_logon(character)


def _force_out(shard: Shard, player: Player) -> None:
    player.session.terminate(_FORCED_OUT)
    player.session.player = None
    _vanish(shard, player)


def _confirm_logoff(shard: Shard, session: Session) -> None:
    session.player = None
    if session.ended:
        return
    session.move_to_roster()
    if not shard.shutting_down:
        session.send(LoggedOff())
        roster.send_with_server_name(shard, session)
