"""An account's characters: listing, deleting and restoring.

See docs/internals/protocol/login.md, sections 5 and 8.
"""

from farm.sim import allegiances
from farm.sim.characters import Account, Character
from farm.sim.session import Session
from farm.sim.shard import Shard
from farm.wire.creation import CreateResult, ResultCode
from farm.wire.login import (
    CharacterError,
    CharacterList,
    DeleteAccepted,
    DeleteRequest,
    ErrorCode,
    ListedCharacter,
    RestoreRequest,
    ServerName,
)


def account_of(session: Session) -> Account:
    """The account of a session that has passed authentication."""
    if session.account is None:
        raise AssertionError("only an authenticated session reaches the roster")
    return session.account


def find(session: Session, guid: int) -> Character | None:
    """The session's own character with this guid."""
    return next((character for character in session.roster if character.guid == guid), None)


def refuse(session: Session, error: ErrorCode) -> None:
    """Send an error and leave the session at the roster."""
    session.send(CharacterError(error=error))


def send_with_server_name(shard: Shard, session: Session) -> None:
    """At connection and after a logoff. Only then do deletions take effect, which shifts the slots."""
    for character in list(session.roster):
        if character.delete_at is not None and shard.timers.unix_time > character.delete_at:
            session.roster.remove(character)
            allegiances.release(shard.world, character)
            shard.world.remove_character(character)
    settings = shard.settings
    name = ServerName(online=len(shard.world.players), capacity=settings.max_sessions, name=settings.name)
    session.send(_character_list(shard, session), name)


def delete(shard: Shard, session: Session, request: DeleteRequest) -> None:
    """Grey out the character in a slot. An empty slot gets no reply."""
    account = account_of(session)
    if shard.shutting_down:
        refuse(session, ErrorCode.DELETE_REFUSED)
    elif not shard.is_open_to(account):
        refuse(session, ErrorCode.SERVER_FULL)
    elif request.account != account.login:
        refuse(session, ErrorCode.DELETE_REFUSED)
    elif request.slot < len(session.roster):
        character = session.roster[request.slot]
        if character.online or character.delete_at is not None:
            refuse(session, ErrorCode.DELETE_REFUSED)
            return
        character.delete_at = shard.timers.unix_time + shard.settings.deletion_seconds
        session.send(DeleteAccepted())
        shard.timers.after(
            shard.settings.database_seconds, lambda: session.send(_character_list(shard, session))
        )


def restore(shard: Shard, session: Session, request: RestoreRequest) -> None:
    """Undo a deletion. An unknown guid gets no reply, and no new roster follows a success."""
    if shard.shutting_down:
        refuse(session, ErrorCode.CANNOT_PLACE_CHARACTER)
    elif not shard.is_open_to(account_of(session)):
        refuse(session, ErrorCode.SERVER_FULL)
    elif character := find(session, request.guid):
        if character.delete_at is None or shard.timers.unix_time > character.delete_at:
            refuse(session, ErrorCode.CHARACTER_NOT_OWNED)
        else:
            shard.timers.after(shard.settings.database_seconds, lambda: _restore(shard, session, character))


def _restore(shard: Shard, session: Session, character: Character) -> None:
    if shard.world.is_name_taken(character.name):
        session.send(CreateResult(result=ResultCode.NAME_IN_USE))
    else:
        character.delete_at = None
        session.send(CreateResult(result=ResultCode.OK, character=_listed(character)))


def _listed(character: Character) -> ListedCharacter:
    greyed = character.delete_at is not None
    return ListedCharacter(guid=character.guid, name=character.shown_name, greyed_seconds=int(greyed))


def _character_list(shard: Shard, session: Session) -> CharacterList:
    return CharacterList(
        characters=tuple(map(_listed, session.roster)),
        slots=shard.settings.character_slots,
        account=account_of(session).login,
    )
