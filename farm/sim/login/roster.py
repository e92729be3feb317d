"""Listing, creating, deleting and restoring an account's characters, with ACE's checks in ACE's order.

ACE takes a new character's choices and costs from the game's data files; the tables here are stand-ins.
See docs/internals/protocol/login.md, sections 5, 8 and 9.
"""

from dataclasses import replace
from functools import partial

from farm.sim.social import allegiances
from farm.sim.world import academy, builds
from farm.sim.world.entities import Account, Character, Session
from farm.sim.world.sheets import DEFAULT_BUILD, Vitals, new_sheet
from farm.sim.world.skills import SKILLS, with_int
from farm.sim.world.state import Shard
from farm.wire.buffer import Reader
from farm.wire.creation import NO_HEADGEAR, SKILL_COUNT, CreateRequest, CreateResult, ResultCode
from farm.wire.login import (
    AccountBoot,
    CharacterError,
    CharacterList,
    DeleteAccepted,
    DeleteRequest,
    ErrorCode,
    ListedCharacter,
    RestoreRequest,
    ServerName,
)
from farm.wire.player import IntProperty, PlayerDescription
from farm.wire.text import STRING16

WRONG_VERSION = AccountBoot(
    reason=" because your client is not the correct version for this server."
    " Please visit http://play.emu.ac/ to update to latest client"
)

HERITAGES = range(1, 14)
GEAR_KNIGHT = 6
OLTHOI = (12, 13)
GENDERS = (1, 2)
APPEARANCE_CHOICES = 4
TEMPLATES = range(7)
START_AREAS = range(5)
ATTRIBUTE_VALUES = range(10, 101)
ATTRIBUTE_CREDITS = 330
SKILL_CREDITS = 52

_TRAINED, _SPECIALISED = 2, 3
_RETIRED_SKILLS = {skill for skill, state in enumerate(DEFAULT_BUILD.skills) if not state}
_FREE_FOR_EVERY_HERITAGE = 14
"""Arcane Lore."""
# By skill id: the further credits to specialise it, where they are not those to train it.
_TO_SPECIALISE = {
    7: 4, 14: 2, 15: 12, 21: 4, 22: 4, 23: 4, 24: 4, 33: 8, 34: 12, 43: 12, 54: 4,
    **dict.fromkeys((20, 27, 35, 36, 50, 51), 2),
    **dict.fromkeys((18, 28, 29, 30, 40), 999),
}  # fmt: skip
_TRAINED_AT_CREATION = {_TRAINED: {"ranks": 5, "xp": 526}, _SPECIALISED: {"bonus": 10}}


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
    """Send the roster and the server's name. Only now do deletions take effect, which shifts the slots."""
    for character in session.roster:
        if character.delete_at is not None and shard.timers.unix_time > character.delete_at:
            session.roster = tuple(other for other in session.roster if other is not character)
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


def create(shard: Shard, session: Session, request: CreateRequest) -> None:
    """Create a character, whatever its name's letters or the slot limit. Some refusals are silent."""
    if not _may_create(shard, session, request.account):
        return
    settings, name = shard.settings, request.name.lower()
    if name in settings.creature_names or not settings.taboo_words.isdisjoint(name.split()):
        _answer(session, ResultCode.NAME_BANNED)
        return
    # ACE carries on whatever this first look finds, so a taken name is refused twice.
    shard.timers.after(settings.database_seconds, partial(_refuse_if_taken, shard, session, name))
    if request.heritage in OLTHOI and not settings.olthoi_allowed:
        _answer(session, ResultCode.PENDING)
        return
    guid = shard.world.next_guid
    shard.world.next_guid += 1
    if _has_known_looks(request) and _check_build(session, request) and request.start_area in START_AREAS:
        shard.timers.after(2 * settings.database_seconds, partial(_save, shard, session, request, guid))


def create_cut_short(shard: Shard, session: Session, body: Reader) -> None:
    """Take an incomplete request to create. ACE looks at the account and the world before it notices."""
    _may_create(shard, session, STRING16.read(body))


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


def _may_create(shard: Shard, session: Session, login: str) -> bool:
    account = account_of(session)
    if login != account.login:
        return False
    if shard.shutting_down or not shard.is_open_to(account):
        refuse(session, ErrorCode.SERVER_FULL)
        return False
    return True


def _has_known_looks(request: CreateRequest) -> bool:
    look, olthoi = request.appearance, request.heritage in OLTHOI
    choices = [look.eyes, look.nose, look.mouth, look.hair_colour, look.eye_colour, look.hair_style]
    if not olthoi and request.heritage != GEAR_KNIGHT:
        choices += [look.shirt, look.trousers, look.footwear]
        if look.headgear != NO_HEADGEAR:
            choices.append(look.headgear)
    return (
        request.heritage in HERITAGES
        and request.gender in GENDERS
        and max(choices) < APPEARANCE_CHOICES
        and (olthoi or request.template in TEMPLATES)
    )


def _check_build(session: Session, request: CreateRequest) -> bool:
    """Whether the attributes and skills will do. If not, the client has been told."""
    if request.heritage in OLTHOI:
        return True
    attributes = request.attributes
    if sum(attributes) > ATTRIBUTE_CREDITS or not all(value in ATTRIBUTE_VALUES for value in attributes):
        _answer(session, ResultCode.CORRUPT)
    elif len(request.skills) != SKILL_COUNT:
        session.terminate(WRONG_VERSION)
    elif any(request.skills[skill] for skill in _RETIRED_SKILLS) or _cost(request.skills) > SKILL_CREDITS:
        _answer(session, ResultCode.CORRUPT)
    else:
        return True
    return False


def _cost(states: tuple[int, ...]) -> int:
    total = 0
    for skill, rule in SKILLS.items():
        to_train = 0 if skill == _FREE_FOR_EVERY_HERITAGE else rule.cost
        to_specialise = _TO_SPECIALISE.get(skill, rule.cost)
        total += {_TRAINED: to_train, _SPECIALISED: to_train + to_specialise}.get(states[skill], 0)
    return total


def _sheet(request: CreateRequest) -> PlayerDescription:
    """A new sheet, with what training at creation gives, and the credits that are left."""
    sheet = with_int(new_sheet(request), IntProperty.SKILL_CREDITS, SKILL_CREDITS - _cost(request.skills))
    records = (sheet.skills or {}).items()
    return replace(
        sheet,
        skills={key: replace(each, **_TRAINED_AT_CREATION.get(each.state, {})) for key, each in records},
    )


def _refuse_if_taken(shard: Shard, session: Session, name: str) -> None:
    if shard.world.is_name_taken(name):
        _answer(session, ResultCode.NAME_IN_USE)


def _save(shard: Shard, session: Session, request: CreateRequest, guid: int) -> None:
    if shard.world.is_name_taken(request.name):
        _answer(session, ResultCode.NAME_IN_USE)
        return
    character = shard.world.add_character(account_of(session), request.name, guid=guid)
    character.olthoi = request.heritage in OLTHOI
    character.recalls = shard.settings.new_characters_recall
    if shard.settings.academy and not character.olthoi:
        academy.enrol(shard, character, academy.LANDBLOCKS[request.start_area % len(academy.LANDBLOCKS)])
    if not character.olthoi:
        character.sheet = _sheet(request)
        character.vitals = character.max_vitals = Vitals.of(request)
        builds.give_starting_gear(character, shard.world.take_object_guid)
    session.roster += (character,)
    session.send(CreateResult(result=ResultCode.OK, character=ListedCharacter(guid=guid, name=request.name)))


def _answer(session: Session, code: ResultCode) -> None:
    session.send(CreateResult(result=code))
