"""A character that a person plays, for a test to talk to a bot with."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple, TypeVar

from farm.model.commands.chat import CHANNELS, Channel, Say, SendTell
from farm.model.commands.verb import Command
from farm.model.events import Chat, Event, Tell
from farm.model.phase import Phase
from farm.runtime.login.lifecycle import Connect, Disconnect
from farm.runtime.login.selection import EnterWorld, SelectionState
from farm.runtime.signals import Signal
from farm.runtime.social.confirmations import Answer, ConfirmationsState
from farm.runtime.social.fellowship import FellowshipState, QuitFellowship
from farm.testing.client import Client
from farm.transport.handshake import Credentials
from farm.wire.confirmations import ConfirmationRequest, QuestionKind

T = TypeVar("T")

TIMEOUT = 10.0

_POLL_INTERVAL = 0.005


def wait_until(condition: Callable[[], T | None], what: str, timeout: float, check: Callable[[], None]) -> T:
    """The first true value of `condition`. `check` raises if there is no point in waiting any longer."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        check()
        if time.monotonic() >= deadline:
            raise AssertionError(f"waited {timeout:g} s for {what}")
        time.sleep(_POLL_INTERVAL)
    return value


class Line(NamedTuple):
    """Something that a visitor was told or heard."""

    sender: str
    text: str


class Visitor:
    """A character outside the farm, which bots take for a person. `PracticeFarm.visitor` makes one.

    Each method returns once the server has confirmed it. A refusal or a timeout fails the test.
    """

    def __init__(
        self, name: str, credentials: Credentials, port: int, check: Callable[[], None], resources: ExitStack
    ) -> None:
        self.name = name
        self._check = check
        self._tells: deque[Line] = deque()
        self._speech: deque[Line] = deque()
        self._client = Client(credentials, port, self._hear)
        resources.callback(self._client.close)
        self._enter()

    @property
    def unread_tells(self) -> list[Line]:
        """The tells that `next_tell` has not returned yet."""
        return list(self._tells)

    @property
    def invited(self) -> bool:
        """Whether an invitation to a fellowship waits for an answer."""
        return self._invitation() is not None

    @property
    def fellowship(self) -> str | None:
        """The name of the fellowship that it is in."""
        current = self._client.snapshot()[FellowshipState].current
        return current.name if current else None

    def tell(self, name: str, text: str) -> None:
        self._do(SendTell(name, text))

    def say(self, text: str, channel: Channel = "local") -> None:
        if channel not in CHANNELS:
            raise ValueError(f"there is no channel {channel!r}; there are {', '.join(CHANNELS)}")
        self._do(Say(text, channel))

    def ask(self, name: str, text: str, *, timeout: float = TIMEOUT) -> str:
        """Send a tell, and return the text of the next unread one."""
        self.tell(name, text)
        return self.next_tell(timeout=timeout).text

    def next_tell(self, *, timeout: float = TIMEOUT) -> Line:
        """The oldest unread tell."""
        return self._await(lambda: self._tells, f"a tell to {self.name}", timeout).popleft()

    def next_speech(self, *, timeout: float = TIMEOUT) -> Line:
        """The oldest unread line of somebody else's, nearby or on any channel."""
        return self._await(lambda: self._speech, f"speech near {self.name}", timeout).popleft()

    def accept_invitation(self, *, timeout: float = TIMEOUT) -> None:
        """Wait for an invitation to a fellowship, and join."""
        self._answer(timeout, accept=True)
        self._await(lambda: self.fellowship, f"{self.name} to join", timeout)

    def decline_invitation(self, *, timeout: float = TIMEOUT) -> None:
        """Wait for an invitation to a fellowship, and say no."""
        self._answer(timeout, accept=False)

    def leave_fellowship(self) -> None:
        self._do(QuitFellowship())

    def log_off(self) -> None:
        """Log off for the rest of the test."""
        self._client.begin(Disconnect())
        self._reach(Phase.OFFLINE)

    def _enter(self) -> None:
        self._client.begin(Connect())
        roster = self._await(
            lambda: self._client.snapshot()[SelectionState].characters, f"{self.name} to log in"
        )
        self._client.begin(EnterWorld(roster[0].guid))
        self._reach(Phase.IN_WORLD)

    def _reach(self, phase: Phase) -> None:
        self._await(lambda: self._client.snapshot().phase is phase, f"{self.name} to be {phase}")

    def _await(self, condition: Callable[[], T | None], what: str, timeout: float = TIMEOUT) -> T:
        return wait_until(condition, what, timeout, self._check)

    def _invitation(self) -> ConfirmationRequest | None:
        return self._client.snapshot()[ConfirmationsState].question(QuestionKind.FELLOWSHIP)

    def _answer(self, timeout: float, *, accept: bool) -> None:
        question = self._await(self._invitation, f"an invitation to {self.name}", timeout)
        self._do(Answer(question, accept))

    def _do(self, command: Command) -> None:
        ticket = self._client.begin(command)
        outcome = self._await(lambda: self._client.outcomes.get(ticket), f"the outcome of {command}")
        if not outcome.ok:
            raise AssertionError(f"{self.name}: {command} failed: {outcome.detail}")

    def _hear(self, event: Event | Signal) -> None:
        match event:
            case Tell(sender=sender, text=text):
                self._tells.append(Line(sender, text))
            case Chat(sender=sender, text=text, own=False):
                self._speech.append(Line(sender, text))
