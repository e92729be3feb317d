"""From LoginRequest to the roster and the check of data files, with every refusal in ACE's order.

See docs/internals/protocol/login.md.
"""

from functools import partial
from typing import NamedTuple

from farm.sim.login import presence, roster
from farm.sim.net.connection import State
from farm.sim.net.outbound import Address, Outbound, draw_handshake
from farm.sim.world.entities import Account, Session
from farm.sim.world.state import Shard
from farm.wire.buffer import Direction, MalformedError, Reader
from farm.wire.login import (
    CLIENT_VERSION,
    MAX_ACCOUNT_LENGTH,
    PASSWORD_AUTHENTICATION,
    AccountBanned,
    AccountBoot,
    CharacterError,
    DatCheckDone,
    DatFile,
    DatInterrogation,
    DatInterrogationResponse,
    ErrorCode,
    LoginRequest,
)
from farm.wire.message import ServerMessage, encode

LAUNCHER_PROBE = "acservertracker:jj9h26hcsggc"
SHUTDOWN_NOTICE_SECONDS = 120.0
"""Logins are refused from this long before a shutdown."""

WRONG_PASSWORD = AccountBoot(reason=" because the password entered for this account was not correct")
_IN_USE = CharacterError(error=ErrorCode.ACCOUNT_IN_USE)
_INVALID = CharacterError(error=ErrorCode.ACCOUNT_INVALID)
_SERVER_DOWN = CharacterError(error=ErrorCode.SERVER_DOWN)


class _Dat(NamedTuple):
    iterations: int
    may_be_absent: bool


_FIRST_FILE, _HIGH_RESOLUTION = 1, 0x69466948
_PORTAL_BY_KIND = {0: _Dat(2072, may_be_absent=False), _HIGH_RESOLUTION: _Dat(497, may_be_absent=True)}
_CELL_AND_LANGUAGE_BY_ID = {2: _Dat(982, may_be_absent=True), 3: _Dat(994, may_be_absent=False)}


def admit(shard: Shard, source: Address, body: bytes) -> Session | None:
    """Find or open the session for a LoginRequest. ACE does this before it looks at the checksum."""
    if request := _read(body):
        shard.world.login_attempts[request.account.lower()] += 1
    if error := _refusal_at_the_door(shard, source):
        _turn_away(shard, source, CharacterError(error=error))
        return None
    session = shard.slots.by_address.get(source)
    if session is None:
        outbound = _outbound(shard, source, shard.slots.take_id())
        session = Session(outbound, shard.settings, shard.timers, partial(_drop, shard, source))
        shard.slots.add(session)
        shard.world.live_sessions = len(shard.slots)
    elif session.state is State.CONNECTING:
        _drop(shard, source)
        return None
    return session


def authenticate(shard: Shard, session: Session, body: bytes) -> None:
    """Answer a LoginRequest. ConnectRequest goes out before the password is checked."""
    request = _read(body)
    if request is None:
        return
    if len(request.account) > MAX_ACCOUNT_LENGTH:
        session.outbound.send_handshake()
        session.terminate(_INVALID)
        return
    account = shard.world.accounts.get(request.account.lower())
    if account is None and request.password and shard.settings.auto_create:
        account = shard.world.add_account(request.account, request.password)
    if session.outbound.handshake_sent:
        session.terminate(_SERVER_DOWN)
        return
    if request.version != CLIENT_VERSION:
        session.terminate(roster.WRONG_VERSION)
        return
    session.outbound.send_handshake()
    if request.authentication < PASSWORD_AUTHENTICATION:
        session.terminate(_SERVER_DOWN if request.account == LAUNCHER_PROBE else _INVALID)
    elif account is None:
        session.terminate(CharacterError(error=ErrorCode.ACCOUNT_UNKNOWN))
    elif account.connected and not shard.settings.boots_in_use:
        session.terminate(_IN_USE)
    else:
        check = partial(_check_password, shard, session, account, request)
        shard.timers.after(shard.settings.password_check_seconds, check)


def connect(shard: Shard, source: Address, cookie: int) -> None:
    """Take a ConnectResponse. Only its cookie, its host and the session's state count."""
    session = shard.slots.by_cookie.get(cookie)
    if session is None or session.state is not State.CONNECTING or session.address[0] != source[0]:
        return
    session.connect(source)
    account = roster.account_of(session)
    if shard.is_open_to(account):
        session.roster = tuple(account.characters)
        roster.send_with_server_name(shard, session)
        session.send(DatInterrogation())
    else:
        session.terminate(CharacterError(error=ErrorCode.SERVER_FULL))


def check_dat_files(_: Shard, session: Session, response: DatInterrogationResponse) -> None:
    """Compare the client's data files with the server's. An empty list passes, and nothing is patched."""
    leads = [_lead(file) for file in response.files]
    if any(lead > 0 for lead in leads):
        session.terminate(AccountBoot(reason=" because your DAT files are newer than the server's"))
    elif any(leads):
        session.terminate(AccountBoot(reason=" because your DAT files are older than the server's"))
    else:
        session.send(DatCheckDone())


def _read(body: bytes) -> LoginRequest | None:
    try:
        return LoginRequest.read(Reader(body, Direction.TO_SERVER))
    except MalformedError:
        return None


def _refusal_at_the_door(shard: Shard, source: Address) -> ErrorCode | None:
    settings, slots, host = shard.settings, shard.slots, source[0]
    if len(slots.by_account) >= settings.max_sessions:
        return ErrorCode.SERVER_FULL
    if shard.shutdown_at - shard.timers.now < SHUTDOWN_NOTICE_SECONDS:
        return ErrorCode.SERVER_DOWN
    limit = None if host in settings.unlimited_addresses else settings.max_sessions_per_address
    if limit is not None and slots.per_host[host] >= limit:
        return ErrorCode.SERVER_FULL
    if len(slots) >= settings.max_sessions and source not in slots.by_address:
        return ErrorCode.SERVER_FULL
    return None


def _outbound(shard: Shard, destination: Address, client_id: int) -> Outbound:
    return Outbound(draw_handshake(shard.random, client_id), destination, shard.timers, shard.outbox)


def _turn_away(shard: Shard, source: Address, error: CharacterError) -> None:
    """Refuse without a session, so that a lost refusal cannot be asked for again."""
    outbound = _outbound(shard, source, shard.settings.max_sessions + 1)
    outbound.send_handshake()
    outbound.enqueue(encode(error), error.queue)
    outbound.flush_one_queue()


def _check_password(shard: Shard, session: Session, account: Account, request: LoginRequest) -> None:
    if session.state is State.GONE:
        return
    if refusal := _refusal_of_account(shard, account, request):
        if refusal is _IN_USE and shard.settings.boots_in_use:
            shard.slots.by_account[account].terminate(_IN_USE)
        session.terminate(refusal)
        return
    # A session that a duplicate LoginRequest has ended meanwhile still takes the account.
    shard.slots.assign(session, account)
    if not session.ended:
        session.state = State.CONNECTING


def _refusal_of_account(shard: Shard, account: Account, request: LoginRequest) -> ServerMessage | None:
    if request.authentication != PASSWORD_AUTHENTICATION:
        return _INVALID
    if request.password != account.password:
        return WRONG_PASSWORD
    if account.connected:
        return _IN_USE
    if (seconds := account.banned_until - shard.timers.unix_time) > 0:
        return AccountBanned(seconds=int(seconds), reason=account.ban_reason and f" - {account.ban_reason}")
    return None


def _drop(shard: Shard, source: Address) -> None:
    """Free the slot and the account. A character in the world only now begins to log off."""
    session = shard.slots.by_address[source]
    session.discard()
    shard.slots.remove(session)
    shard.world.live_sessions = len(shard.slots)
    if session.player is not None:
        presence.log_off(shard, session.player)


def _lead(file: DatFile) -> int:
    """How many iterations the client's file is ahead."""
    ours = _PORTAL_BY_KIND.get(file.kind) if file.id == _FIRST_FILE else _CELL_AND_LANGUAGE_BY_ID.get(file.id)
    theirs = file.iterations[0]
    if ours is None or (theirs == 0 and ours.may_be_absent):
        return 0
    return theirs - ours.iterations
