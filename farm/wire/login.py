"""From LoginRequest to the roster, into the world and back. See docs/internals/protocol/login.md."""

from dataclasses import field
from enum import IntEnum
from typing import Annotated

from farm.wire.buffer import Reader, Writer
from farm.wire.codecs import I32, INT, U32, Bool, Codec, Guid
from farm.wire.layout import TRAILING, If
from farm.wire.message import ClientMessage, GameAction, GameEvent, Queue, ServerMessage
from farm.wire.record import Record
from farm.wire.text import Password, Text

CLIENT_VERSION = "1802"
PASSWORD_AUTHENTICATION = 2
MAX_ACCOUNT_LENGTH = 50
ENGLISH = 1


class LoginRequest(Record):
    """The body of the first packet. It is an optional header, not a message, and travels in clear."""

    version: Text = CLIENT_VERSION
    length: U32 = 0
    """The bytes that follow this field. ACE does not check it."""
    authentication: U32 = PASSWORD_AUTHENTICATION
    flags: U32 = 0
    timestamp: U32 = 0
    account: Text
    act_as: Text = ""
    password: Annotated[Password, If("authentication", lambda kind: kind == PASSWORD_AUTHENTICATION)] = field(
        default="", repr=False
    )


class ErrorCode(IntEnum):
    """The codes of `CharacterError`."""

    ACCOUNT_IN_USE = 0x01
    SAVE_FAILED = 0x03
    SERVER_DOWN = 0x04
    LOGOFF_FAILED = 0x05
    DELETE_REFUSED = 0x06
    SERVER_GONE = 0x08
    ACCOUNT_INVALID = 0x09
    ACCOUNT_UNKNOWN = 0x0A
    CHARACTER_NOT_FOUND = 0x0B
    STRESS_CHARACTER = 0x0C
    CHARACTER_IN_WORLD = 0x0D
    ACCOUNT_RECORD_MISSING = 0x0E
    CHARACTER_NOT_OWNED = 0x0F
    CHARACTER_IN_WORLD_SERVER = 0x10
    OLD_CHARACTER = 0x11
    CHARACTER_CORRUPT = 0x12
    START_SERVER_DOWN = 0x13
    CANNOT_PLACE_CHARACTER = 0x14
    SERVER_FULL = 0x15
    CHARACTER_LOCKED = 0x17
    SUBSCRIPTION_EXPIRED = 0x18
    NOT_AN_ERROR = 0x19
    """The retail client's count of codes."""


class CharacterError(ServerMessage, code=0xF659):
    """A refusal, at login or at the roster."""

    error: U32


class AccountBoot(ServerMessage, code=0xF7DC):
    """Ends the session. The reason completes a sentence, and is the only sign of a wrong password."""

    reason: Annotated[Text | None, TRAILING] = None


class AccountBanned(ServerMessage, code=0xF7C1):
    """Ends the session."""

    seconds: U32
    reason: Annotated[Text | None, TRAILING] = None


class DatInterrogation(ServerMessage, code=0xF7E5, queue=Queue.DATABASE):
    """Asks which versions of the game's data files the client has."""

    region: U32 = 1
    name_rule_language: U32 = ENGLISH
    product: U32 = 1
    languages: tuple[U32, ...] = (0, ENGLISH)


class _IterationSet(Codec[tuple[int, ...]]):
    """A total, then items until their weights reach it. A negative item stands for a run."""

    def read(self, reader: Reader) -> tuple[int, ...]:
        numbers = [INT.read(reader)]
        missing = numbers[0]
        while missing > 0:
            numbers.append(item := INT.read(reader))
            missing -= -item - 1 if item < 0 else 1
        return tuple(numbers)

    def write(self, writer: Writer, value: tuple[int, ...]) -> None:
        for number in value:
            INT.write(writer, number)


class DatFile(Record):
    """One data file. `iterations` begins with their total."""

    kind: I32
    id: I32
    iterations: Annotated[tuple[int, ...], _IterationSet()]


class DatInterrogationResponse(ClientMessage, code=0xF7E6, queue=Queue.DATABASE):
    """ACE compares only the files that are listed, so an empty list passes on any server."""

    language: U32 = ENGLISH
    files: tuple[DatFile, ...] = ()
    keyless_files: Annotated[tuple[DatFile, ...] | None, TRAILING] = None
    flags: Annotated[U32 | None, TRAILING] = None


class DatCheckDone(ServerMessage, code=0xF7EA, queue=Queue.DATABASE):
    """The client's data files will do."""


class ServerName(ServerMessage, code=0xF7E1):
    """Follows the roster at login and after a logoff."""

    online: I32
    capacity: I32
    name: Text


class ListedCharacter(Record):
    """One character of the roster. Its slot is its position in the list."""

    guid: Guid
    name: Text
    greyed_seconds: U32 = 0
    """Not zero while the character waits to be deleted. ACE sends 1 throughout."""


class CharacterList(ServerMessage, code=0xF658):
    """The roster."""

    status: U32 = 0
    characters: tuple[ListedCharacter, ...]
    deleted: tuple[ListedCharacter, ...] = ()
    slots: U32
    account: Text
    """The name as stored. Later messages must repeat it exactly."""
    turbine_chat: Bool = True
    throne_of_destiny: Bool = True


class EnterWorldRequest(ClientMessage, code=0xF7C8):
    """The first step into the world."""


class EnterWorldReady(ServerMessage, code=0xF7DF):
    """The answer to `EnterWorldRequest`."""


class EnterWorld(ClientMessage, code=0xF657):
    """The second step. Success has no reply of its own: the character's messages begin."""

    guid: Guid
    account: Text


class LoginComplete(GameAction, code=0x00A1):
    """Leaves portal space, after entering the world and after every teleport."""


class PingRequest(GameAction, code=0x01E9):
    """Its answer shows that the server has taken up every earlier action."""


class PingResponse(GameEvent, code=0x01EA):
    """Also sent unasked, every 100 s, to a session at the roster."""


class LogOffRequest(ClientMessage, code=0xF653):
    """Leaves the world for the roster. ACE does not read the guid."""

    guid: Annotated[Guid | None, TRAILING] = None


class LoggedOff(ServerMessage, code=0xF653):
    """The character has left the world, asked or not."""


class DeleteRequest(ClientMessage, code=0xF655):
    """Names a slot of the latest roster, so a stale slot deletes another character."""

    account: Text
    slot: U32


class DeleteAccepted(ServerMessage, code=0xF655):
    """A new roster follows, with the character greyed out."""


class RestoreRequest(ClientMessage, code=0xF7D9, queue=Queue.CONTROL):
    """Answered by `CreateResult`, by an error, or not at all."""

    guid: Guid
