"""The roster, and getting from it into the world. See docs/protocol/login.md, sections 5, 6, 9 and 10."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf

from farm.runtime.owner import Owner, handles
from farm.runtime.phase import AT_ROSTER
from farm.runtime.refusals import Refusal, Retry, for_error
from farm.runtime.signals import Command, Event, LoginCompleted, RefusedError
from farm.wire import login
from farm.wire.creation import CreateRequest, CreateResult, ResultCode

CREATE_TIMEOUT = 30.0
SECOND_RESULT_TIMEOUT = 5.0

NAME_REFUSED = "name_refused"

_CREATION_REFUSALS: dict[int, Refusal] = {
    ResultCode.NAME_IN_USE: Refusal(NAME_REFUSED, Retry.NEVER, "the name is in use"),
    ResultCode.NAME_BANNED: Refusal(NAME_REFUSED, Retry.NEVER, "the server does not allow the name"),
    ResultCode.CORRUPT: Refusal("creation_refused", Retry.NEVER, "the server rejects the character's build"),
    ResultCode.DATABASE_DOWN: Refusal("creation_refused", Retry.LATER, "the server's database is down"),
}
_CREATION_REFUSED = Refusal("creation_refused", Retry.NEVER, "the server refuses it")
_NO_RESULT = Refusal("creation_refused", Retry.LATER, "the server did not answer")


@dataclass(frozen=True)
class Character:
    """An entry of the roster."""

    guid: int
    name: str
    slot: int
    """Its place on the wire. ACE reorders the roster at every login."""
    deleting: bool = False


@dataclass(frozen=True)
class Setback:
    """Why the latest attempt to enter or to create came to nothing."""

    refusal: Refusal
    at: float


@dataclass(frozen=True)
class Creating:
    """A creation that awaits its result."""

    name: str
    give_up_at: float
    outcome: Refusal = _NO_RESULT


@dataclass(frozen=True)
class SelectionState:
    """`characters` is in wire order, and None until the roster has come."""

    characters: tuple[Character, ...] | None = None
    account: str = ""
    slots: int = 0
    entering: Character | None = None
    server_ready: bool = False
    creating: Creating | None = None
    entry_setback: Setback | None = None
    creation_setback: Setback | None = None

    def find(self, guid: int) -> Character | None:
        return next((character for character in self.characters or () if character.guid == guid), None)


@dataclass(frozen=True)
class EnterWorld(Command):
    """Play this character. It continues the connection and the generation."""

    phases = AT_ROSTER
    guid: int


@dataclass(frozen=True)
class CreateCharacter(Command):
    """Make a character with the default build."""

    phases = AT_ROSTER
    name: str


@dataclass(frozen=True)
class RosterSeen(Event):
    """The server sent the roster, or changed an entry of it."""

    characters: tuple[Character, ...]


@dataclass(frozen=True)
class EntryBegun(Event):
    """The server has been asked whether it is ready."""


@dataclass(frozen=True)
class EntrySent(Event):
    """The server has been told which character plays."""

    character: Character


@dataclass(frozen=True)
class EntryRefused(Event):
    """The session is at the roster again."""

    refusal: Refusal


class Selection(Owner[SelectionState]):
    """Character selection."""

    empty = SelectionState()
    needs_character = False

    @property
    def deadline(self) -> float:
        return self.state.creating.give_up_at if self.state.creating else inf

    def on_deadline(self) -> None:
        if self.state.creating:
            self._creation_failed(self.state.creating, self.state.creating.outcome)

    @handles(login.CharacterList)
    def _roster(self, roster: login.CharacterList) -> None:
        self.update(account=roster.account, slots=roster.slots)
        self._list(
            Character(listed.guid, listed.name, slot, deleting=listed.greyed_seconds != 0)
            for slot, listed in enumerate(roster.characters)
        )

    def _list(self, characters: Iterable[Character]) -> None:
        listed = tuple(characters)
        self.update(characters=listed)
        self.context.publish(RosterSeen(listed))

    @handles(EnterWorld)
    def _enter(self, command: EnterWorld) -> None:
        character = self.state.find(command.guid)
        if character is None or not character.guid:
            raise RefusedError("no such character on the roster")
        if character.deleting:
            raise RefusedError(f"{character.name} is being deleted")
        self.context.send(login.EnterWorldRequest())
        self.update(entering=character, server_ready=False, entry_setback=None)
        self.context.publish(EntryBegun())

    @handles(login.EnterWorldReady)
    def _server_ready(self, _: login.EnterWorldReady) -> None:
        character = self.state.entering
        if character is not None and not self.state.server_ready:
            self.context.send(login.EnterWorld(guid=character.guid, account=self.state.account))
            self.update(server_ready=True)
            self.context.publish(EntrySent(character))

    @handles(LoginCompleted)
    def _entered(self, _: LoginCompleted) -> None:
        self.update(entering=None, server_ready=False)

    @handles(login.CharacterError)
    def _error(self, error: login.CharacterError) -> None:
        if error.error == login.ErrorCode.NOT_AN_ERROR:
            return
        refusal = for_error(error.error)
        if self.state.entering:
            self.update(entering=None, server_ready=False, entry_setback=Setback(refusal, self.context.now))
            self.context.publish(EntryRefused(refusal))
        elif self.state.creating:
            self._creation_failed(self.state.creating, refusal)

    @handles(CreateCharacter)
    def _create(self, command: CreateCharacter) -> None:
        state = self.state
        if state.characters is None:
            raise RefusedError("the roster has not arrived yet")
        if state.creating:
            raise RefusedError(f"{state.creating.name} is still being created")
        # ACE does not check this itself.
        if len(state.characters) >= state.slots:
            raise RefusedError(f"all {state.slots} character slots are taken")
        self.context.send(CreateRequest(account=state.account, name=command.name).with_checksum())
        self.update(creating=Creating(command.name, self.context.now + CREATE_TIMEOUT), creation_setback=None)

    @handles(CreateResult)
    def _result(self, result: CreateResult) -> None:
        creating, characters = self.state.creating, self.state.characters or ()
        if (made := result.character) is not None:
            # No new roster follows a creation.
            if self.state.find(made.guid) is None:
                self.update(creating=None, creation_setback=None)
                self._list((*characters, Character(made.guid, made.name, len(characters))))
        elif creating is not None:
            refusal = _CREATION_REFUSALS.get(result.result, _CREATION_REFUSED)
            if result.result == ResultCode.NAME_IN_USE and creating.outcome is _NO_RESULT:
                # ACE looks at the name twice and reports both. The second must not answer the next request.
                give_up_at = self.context.now + SECOND_RESULT_TIMEOUT
                self.update(creating=replace(creating, give_up_at=give_up_at, outcome=refusal))
            else:
                self._creation_failed(creating, refusal)

    def _creation_failed(self, creating: Creating, refusal: Refusal) -> None:
        refusal = replace(refusal, text=f"cannot create {creating.name}: {refusal.text}")
        self.update(creating=None, creation_setback=Setback(refusal, self.context.now))
