"""The roster, and getting from it into the world.

See docs/internals/protocol/login.md, sections 5, 6 and 8 to 10.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from math import inf

from farm.model.builds import BUILDS, BuildName
from farm.model.commands.verb import Command
from farm.model.names import same_name
from farm.model.phase import AT_ROSTER
from farm.model.views import RosterEntry
from farm.runtime.context import Reply
from farm.runtime.login.refusals import Refusal, Retry, for_error
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import LoginCompleted, Note, RefusedError, Signal
from farm.wire import login
from farm.wire.creation import CreateRequest, CreateResult, ResultCode

CREATE_TIMEOUT = 30.0
SECOND_RESULT_TIMEOUT = 5.0
DELETE_TIMEOUT = 30.0
RESTORE_TIMEOUT = 10.0

NAME_REFUSED = "name_refused"

_CREATION_REFUSALS: dict[int, Refusal] = {
    ResultCode.NAME_IN_USE: Refusal(NAME_REFUSED, Retry.NEVER, "the name is in use"),
    ResultCode.NAME_BANNED: Refusal(NAME_REFUSED, Retry.NEVER, "the server does not allow the name"),
    ResultCode.CORRUPT: Refusal("creation_refused", Retry.NEVER, "the server rejects the character's build"),
    ResultCode.DATABASE_DOWN: Refusal("creation_refused", Retry.LATER, "the server's database is down"),
}
_CREATION_REFUSED = Refusal("creation_refused", Retry.NEVER, "the server refuses it")
_NO_RESULT = Refusal("creation_refused", Retry.LATER, "the server did not answer")
_RESTORE_REFUSALS: dict[int, str] = {ResultCode.NAME_IN_USE: "another character has taken the name"}


class Availability(StrEnum):
    """How the retail client shows a button."""

    ENABLED = "enabled"
    DISABLED = "disabled"
    HIDDEN = "hidden"


@dataclass(frozen=True)
class Actions:
    """What can be done with a selection."""

    enter: Availability
    delete: Availability
    restore: Availability


def available(character: RosterEntry | None) -> Actions:
    """The buttons that the retail client offers. Whoever offers Delete asks for a confirmation first."""
    if character is None:
        return Actions(Availability.DISABLED, Availability.DISABLED, Availability.HIDDEN)
    if character.deleting:
        return Actions(Availability.DISABLED, Availability.HIDDEN, Availability.ENABLED)
    return Actions(Availability.ENABLED, Availability.ENABLED, Availability.HIDDEN)


def display_order(characters: Iterable[RosterEntry]) -> tuple[RosterEntry, ...]:
    """Sort as the retail client does: by the name's code units, so case matters, and greyed ones last."""
    return tuple(sorted(characters, key=lambda each: (each.deleting, each.name.encode("utf-16-be"))))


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
class Deletion:
    """A deletion that awaits its roster."""

    character: RosterEntry
    give_up_at: float


class SelectionState(State):
    """The roster, and what is under way at it. `characters` is in wire order, and None until it comes."""

    characters: tuple[RosterEntry, ...] | None = None
    account: str = ""
    slots: int = 0
    selected: RosterEntry | None = None
    entering: RosterEntry | None = None
    server_ready: bool = False
    creating: Creating | None = None
    deletion: Deletion | None = None
    entries: int = 0
    """How many times in this generation a character has been asked into the world."""
    entry_setback: Setback | None = None
    creation_setback: Setback | None = None

    def find(self, guid: int) -> RosterEntry | None:
        return next((character for character in self.characters or () if character.guid == guid), None)


class EnterWorld(Command):
    """Play this character. It continues the connection and the generation."""

    phases = AT_ROSTER
    guid: int


class CreateCharacter(Command):
    """Make a character with that build, or else with even attributes and its skill credits unspent."""

    phases = AT_ROSTER
    name: str
    build: BuildName | None = None


class DeleteCharacter(Command):
    """Delete a character, which the user has confirmed. Done when the roster shows it greyed out."""

    phases = AT_ROSTER
    name: str


class RestoreCharacter(Command):
    """Take back a deletion. It holds up no other command, since ACE may not answer."""

    phases = AT_ROSTER
    name: str


class RosterSeen(Note):
    """The server sent the roster, or changed an entry of it."""

    characters: tuple[RosterEntry, ...]

    @property
    def subject(self) -> str:
        return "the roster"


class EntryBegun(Signal):
    """The server has been asked whether it is ready."""


class EntrySent(Signal):
    """The server has been told which character plays."""

    character: RosterEntry


class EntryRefused(Signal):
    """The session is at the roster again."""

    refusal: Refusal


@dataclass(eq=False)
class _Restore:
    guid: int
    give_up_at: float
    reply: Reply
    forgotten: bool = False
    """If so, it is kept only lest its refusal be taken for that of an entry or a creation."""


@dataclass
class Restores:
    """The restores that await an answer, oldest first. ACE may give none, and its refusals name nobody."""

    _open: list[_Restore] = field(default_factory=list)

    @property
    def deadline(self) -> float:
        return self._open[0].give_up_at if self._open else inf

    def add(self, guid: int, reply: Reply, now: float) -> None:
        self._open.append(_Restore(guid, now + RESTORE_TIMEOUT, reply))

    def succeed(self, guid: int, name: str) -> bool:
        """End a character's restores as done, and return whether the answer still counts."""
        matching = [restore for restore in self._open if restore.guid == guid]
        for restore in matching:
            restore.reply.done(f"restored {name}", guid=guid, name=name)
        if matching:
            self._open.remove(matching[0])
        return not all(restore.forgotten for restore in matching)

    def refuse(self, reason: str) -> bool:
        """Fail the oldest restore, and return whether there was one."""
        if not self._open:
            return False
        self._open.pop(0).reply.fail(reason)
        return True

    def forget(self, reason: str) -> None:
        for restore in self._open:
            restore.forgotten = True
            restore.reply.fail(reason)


class Selection(Owner[SelectionState]):
    """Keeps the roster, and enters the world with, creates, deletes and restores its characters."""

    needs_character = False

    def clear(self) -> None:
        self._reply = Reply(self.context, None)
        """For the creation or the deletion; only one of them is ever under way."""
        self._restores = Restores()
        self._preferred = 0
        """The selection from before a logoff, until the roster that follows it."""

    def reset(self) -> None:
        selected = self.state.selected.guid if self.state.selected else self._preferred
        super().reset()
        self._preferred = selected if self.context.connection else 0

    @property
    def deadline(self) -> float:
        change = self.state.creating or self.state.deletion
        return min(change.give_up_at if change else inf, self._restores.deadline)

    def on_deadline(self) -> None:
        if self.context.now >= self._restores.deadline:
            self._restores.refuse(_NO_RESULT.text)
        elif self.state.creating:
            self._creation_failed(self.state.creating, self.state.creating.outcome)
        else:
            self._deletion_failed(_NO_RESULT.text)

    @handles(login.CharacterList)
    def _roster(self, roster: login.CharacterList) -> None:
        self.update(account=roster.account, slots=roster.slots)
        self._list(
            RosterEntry(listed.guid, listed.name, slot, deleting=listed.greyed_seconds != 0)
            for slot, listed in enumerate(roster.characters)
        )
        self._restores.forget("a new roster came before the server's answer")
        if deletion := self.state.deletion:
            listed = self.state.find(deletion.character.guid)
            if listed is None or listed.deleting:
                self.update(deletion=None)
                gone = deletion.character
                self._reply.done(f"deleted {gone.name}", guid=gone.guid, name=gone.name)

    def _list(self, characters: Iterable[RosterEntry]) -> None:
        listed = tuple(characters)
        previous = self.state.selected.guid if self.state.selected else self._preferred
        self._preferred = 0
        selected = min(listed, key=lambda each: (each.guid != previous, each.deleting), default=None)
        self.update(characters=listed, selected=selected)
        self.context.publish(RosterSeen(listed))

    @handles(EnterWorld)
    def _enter(self, command: EnterWorld) -> None:
        character = self.state.find(command.guid)
        if character is None or not character.guid:
            raise RefusedError("no such character on the roster")
        if character.deleting:
            raise RefusedError(f"{character.name} is being deleted")
        self._check_no_deletion()
        self.context.send(login.EnterWorldRequest())
        self._restores.forget("a character entered the world before the server's answer")
        self.update(
            selected=character,
            entering=character,
            server_ready=False,
            entry_setback=None,
            entries=self.state.entries + 1,
        )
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
        # An entry can get this code too, but only once it has named its character.
        too_late = error.error == login.ErrorCode.CHARACTER_NOT_OWNED and not self.state.server_ready
        if too_late and self._restores.refuse("it is too late to restore the character"):
            return
        if error.error != login.ErrorCode.DELETE_REFUSED:
            self._restores.refuse(refusal.text)
        if self.state.deletion:
            self._deletion_failed(refusal.text)
        elif self.state.entering:
            self.update(entering=None, server_ready=False, entry_setback=Setback(refusal, self.context.now))
            self.context.publish(EntryRefused(refusal))
        elif self.state.creating:
            self._creation_failed(self.state.creating, refusal)

    @handles(CreateCharacter)
    def _create(self, command: CreateCharacter) -> None:
        state = self.state
        # ACE does not check this itself.
        if len(self._settled_roster()) >= state.slots:
            raise RefusedError(f"all {state.slots} character slots are taken")
        request = CreateRequest(account=state.account, name=command.name)
        if command.build:
            request = request.with_build(BUILDS[command.build])
        self.context.send(request.with_checksum())
        give_up_at = self.context.now + CREATE_TIMEOUT + self.context.patience.extra
        self.update(creating=Creating(command.name, give_up_at), creation_setback=None)
        self._reply = self.context.defer()

    @handles(DeleteCharacter)
    def _delete(self, command: DeleteCharacter) -> None:
        character = _named(self._settled_roster(), command.name, deleting=False)
        self.context.send(login.DeleteRequest(account=self.state.account, slot=character.slot))
        self.update(deletion=Deletion(character, self.context.now + DELETE_TIMEOUT))
        self._reply = self.context.defer()

    def _deletion_failed(self, reason: str) -> None:
        self.update(deletion=None)
        self._reply.fail(reason)

    @handles(RestoreCharacter)
    def _restore(self, command: RestoreCharacter) -> None:
        character = _named(self._settled_roster(), command.name, deleting=True)
        self.context.send(login.RestoreRequest(guid=character.guid))
        self._restores.add(character.guid, self.context.defer(), self.context.now)

    def _settled_roster(self) -> tuple[RosterEntry, ...]:
        """The roster, unless it is about to change: a stale slot deletes another character."""
        state = self.state
        if state.characters is None:
            raise RefusedError("the roster has not arrived yet")
        if state.creating:
            raise RefusedError(f"{state.creating.name} is still being created")
        self._check_no_deletion()
        return state.characters

    def _check_no_deletion(self) -> None:
        if deletion := self.state.deletion:
            raise RefusedError(f"the deletion of {deletion.character.name} is still under way")

    @handles(CreateResult)
    def _result(self, result: CreateResult) -> None:
        creating, characters = self.state.creating, self.state.characters or ()
        if (made := result.character) is not None:
            # No new roster follows a creation.
            if self.state.find(made.guid) is None:
                self._list((*characters, RosterEntry(made.guid, made.name, len(characters))))
                self.update(creation_setback=None)
                # Under another name it is the late answer to a creation that was given up.
                if creating and same_name(creating.name, made.name):
                    self.update(creating=None)
                    self._reply.done(f"created {made.name}", guid=made.guid, name=made.name)
            elif self._restores.succeed(made.guid, made.name):
                self._list(replace(c, deleting=False) if c.guid == made.guid else c for c in characters)
        elif self._restores.refuse(_RESTORE_REFUSALS.get(result.result, "the server could not restore it")):
            return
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
        self._reply.fail(refusal.text)


def _named(characters: tuple[RosterEntry, ...], name: str, *, deleting: bool) -> RosterEntry:
    """Find a character by name. A deleted one's name is free at once, so a roster can have it twice."""
    named = [character for character in characters if same_name(character.name, name)]
    fitting = [character for character in named if character.deleting == deleting]
    if not named:
        listed = ", ".join(character.name for character in display_order(characters)) or "nobody"
        raise RefusedError(f"no character is named {name}; the roster has {listed}")
    if not fitting:
        raise RefusedError(f"{named[0].name} is {'not' if deleting else 'already'} being deleted")
    if len(fitting) > 1:
        raise RefusedError(f"{len(fitting)} characters are named {name}")
    return fitting[0]
