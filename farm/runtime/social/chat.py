"""Chat speaks, listens, and judges each line by the server's answers. See docs/internals/protocol/chat.md."""

import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import get_args

from farm.model.commands.chat import CHANNELS, Channel, RunOnLogin, Say, SendTell, ServerCommand
from farm.model.events import ECHO_OF_A_TELL, ServerText, TellSent
from farm.model.names import same_name
from farm.model.passwords import HIDDEN, PASSWORD_COMMAND, password_arguments, without_password
from farm.model.phase import PLAYING
from farm.runtime.context import TOO_LATE, Reply
from farm.runtime.notices import Notice, Replies, is_combat, is_failure, sentence
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import RefusedError
from farm.runtime.social import channels
from farm.runtime.social.allegiance import AllegianceState
from farm.runtime.social.options import OptionsState
from farm.wire import chat as wire
from farm.wire.message import ClientMessage
from farm.wire.text import unsupported_character
from farm.wire.turbine_chat import MAX_ROOM_TEXT, RoomMessage, RoomSay, SetRooms

# ACE has no limits of its own.
MAX_TEXT = 1000
MAX_NAME = 64

UNKNOWN_COMMAND = "Unknown command: "

# Unicode categories: controls, line and paragraph separators, lone surrogates.
_NOT_TEXT = {"Cc", "Zl", "Zp", "Cs"}
# Spaces, format characters and marks. A server that trims, or compares by culture, looks past them.
_UNSEEN = {"Zs", "Cf", "Mn", "Me"}

BURST = 5
LINE_INTERVAL = 1.0
MAX_WAITING = 20

ON_LOGIN_INTERVAL = 0.5

_BLOCKED, _NOT_LISTENING, _AWAY = 0x051F, 0x0551, 0x055E
_COMMAND_REFUSALS = (UNKNOWN_COMMAND, "Invalid parameter count")


class ChatState(State):
    """What chat knows. `rooms` is None until the server names them; with every room off it never does."""

    rooms: SetRooms | None = None
    on_login_begun: bool = False


def check_speech(text: str, *, in_room: bool = False) -> None:
    """Refuse text that cannot be said or told. No channel carries a command: a listener may repeat it."""
    _check_line(text, "the text")
    visible = (char for char in text if unicodedata.category(char) not in _UNSEEN)
    first = unicodedata.normalize("NFKC", next(visible, ""))
    if first == "@":
        raise RefusedError("text that begins with @ is a server command, and cannot be said")
    if first == "/" and password_arguments(text):
        raise RefusedError("that would say a password aloud: a server command begins with @")
    if not in_room:
        _check_carried(text, "the text", MAX_TEXT)
    elif (units := len(text.encode("utf-16-le")) // 2) > MAX_ROOM_TEXT:
        raise RefusedError(f"the text has {units} characters, and a room takes at most {MAX_ROOM_TEXT}")


def check_name(name: str) -> None:
    """Refuse a name that cannot be a tell's recipient."""
    _check_line(name, "the name")
    _check_carried(name, "the name", MAX_NAME)


def check_command(text: str) -> None:
    """Refuse text that is no server command. Anything without the `@` would be spoken aloud."""
    if not text.startswith("@") or not text[1:].strip():
        raise RefusedError("a server command is @ and a name, such as @pop")
    _check_line(text, "the command")
    _check_carried(text, "the command", MAX_TEXT)


def _check_line(text: str, what: str) -> None:
    if any(unicodedata.category(char) in _NOT_TEXT for char in text):
        raise RefusedError(f"{what} has a line break or a control character")
    if not text.strip():
        raise RefusedError(f"{what} is empty")


def _check_carried(text: str, what: str, limit: int) -> None:
    if len(text) > limit:
        raise RefusedError(f"{what} is longer than {limit} characters")
    if (char := unsupported_character(text)) is not None:
        which = "a character that" if PASSWORD_COMMAND.search(text) else f"{char!r}, which"
        raise RefusedError(f"{what} has {which} the game cannot carry")


def secrets_of(command: str) -> list[str]:
    """The arguments of a command that takes a password, split as ACE splits them."""
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|(\S+)', password_arguments(command))]


def conceal(output: str, secrets: Iterable[str]) -> str:
    """The server's text without these secrets. It repeats a command that it does not know."""
    for secret in sorted(secrets, key=len, reverse=True):
        output = output.replace(secret, HIDDEN)
    return without_password(output) if output.startswith(UNKNOWN_COMMAND) else output


@dataclass
class Outbox:
    """Lets `BURST` lines go at once, and then one every `LINE_INTERVAL`, in order."""

    waiting: deque[Callable[[], None]] = field(default_factory=deque)
    last_sent_at: float = -inf
    _paid_until: float = -inf

    @property
    def deadline(self) -> float:
        return self._paid_until - (BURST - 1) * LINE_INTERVAL if self.waiting else inf

    def send_next(self, now: float) -> None:
        """Send the next line if it is due: only one, so that each has its own ping behind it."""
        if now >= self.deadline:
            self._paid_until = max(self._paid_until, now) + LINE_INTERVAL
            self.last_sent_at = now
            self.waiting.popleft()()


@dataclass(eq=False)
class _Line:
    """A line of chat, from its command until the server has caught up with it."""

    message: ClientMessage
    reply: Reply
    judge: Callable[[Reply, Replies], None]
    echo: tuple[str, str] | None
    """The channel and the text with which it should come back."""
    secrets: Sequence[str]


class Chat(Owner[ChatState]):
    """Sends chat and publishes what is heard. The server echoes the character's own lines; this does not."""

    def clear(self) -> None:
        self._outbox = Outbox()
        self._sent: list[_Line] = []
        self._on_login: deque[str] = deque()
        self._room_requests = 0

    def matters_to_planner(self, before: ChatState, after: ChatState) -> bool:
        return before.on_login_begun != after.on_login_begun

    @property
    def deadline(self) -> float:
        outbox = self._outbox
        if self.context.phase not in PLAYING:
            return inf
        if self._on_login and not outbox.waiting:
            return max(self.context.now, outbox.last_sent_at + ON_LOGIN_INTERVAL)
        return outbox.deadline

    def on_deadline(self) -> None:
        if self._outbox.waiting:
            self._outbox.send_next(self.context.now)
        else:
            self.context.issue(ServerCommand(self._on_login.popleft()))

    @handles(Say)
    def _say(self, command: Say) -> None:
        channel, text = command.channel, command.text
        check_speech(text, in_room=channel in channels.ROOMS)
        self._queue(self._speech(channel, text), _unheard, echo=(channel, text))

    def _speech(self, channel: Channel, text: str) -> ClientMessage:
        if channel in channels.LEGACY_CHANNELS:
            return wire.ChannelSay(channel=channels.LEGACY_CHANNELS[channel], text=text)
        if channel in channels.ROOMS:
            room, kind = self._room(channel), channels.ROOMS[channel].kind
            self._room_requests += 1
            guid = self.context.guid
            return RoomSay(context=self._room_requests, room=room, text=text, guid=guid, room_kind=kind)
        if channel == "emote":
            return wire.Emote(text=text)
        if channel == "local":
            return wire.Talk(text=text)
        raise RefusedError(f"there is no channel {channel!r}; there are {', '.join(CHANNELS)}")

    def _room(self, channel: Channel) -> int:
        if not self.context.state(OptionsState).words.has(channels.ROOMS[channel].listening):
            raise RefusedError(sentence(wire.WeenieErrorWithString(error=_NOT_LISTENING, text=channel)))
        rooms = self.state.rooms
        if rooms is None:
            raise RefusedError("the server has not offered any chat rooms")
        if channel == "allegiance":
            # The profile follows every oath and break. The list of rooms does not.
            room, lack = self.context.state(AllegianceState).room, "not in an allegiance"
        else:
            room, lack = getattr(rooms, channel), f"the server has no {channel} room"
        if not room:
            raise RefusedError(lack)
        return room

    @handles(SendTell)
    def _tell(self, command: SendTell) -> None:
        check_name(command.name)
        check_speech(command.text)
        if same_name(command.name, self.context.name or ""):
            raise RefusedError("that is the character's own name")
        self._queue(wire.TellByName(text=command.text, name=command.name), partial(self._judge_tell, command))

    def _judge_tell(self, tell: SendTell, reply: Reply, replies: Replies) -> None:
        ending = f', "{tell.text}"'
        confirmed = [
            text for text in replies.texts if text.startswith(ECHO_OF_A_TELL) and text.endswith(ending)
        ]
        if blocked := replies.with_code(_BLOCKED):
            reply.fail(blocked)
        elif confirmed:
            name = confirmed[0].removeprefix(ECHO_OF_A_TELL).removesuffix(ending)
            away = replies.with_code(_AWAY)
            self.context.publish(TellSent(name, tell.text))
            reply.done(f"told {name}; {away}" if away else f"told {name}", name=name)
        else:
            reply.fail(replies.explanation)

    @handles(ServerCommand)
    def _command(self, command: ServerCommand) -> None:
        check_command(command.text)
        secrets = secrets_of(command.text)
        self._queue(wire.Talk(text=command.text), self._judge_command, secrets=secrets)

    def _judge_command(self, reply: Reply, replies: Replies) -> None:
        lines = [line for text in replies.texts for line in self._conceal(text).splitlines()]
        if refusal := next((line for line in lines if line.startswith(_COMMAND_REFUSALS)), None):
            reply.fail(refusal, lines=lines)
        elif replies.failure:
            reply.fail(self._conceal(replies.failure), lines=lines)
        else:
            # ACE is also silent about a command that the account may not use.
            reply.done("ran" if lines else "the server gave no output", lines=lines)

    @handles(RunOnLogin)
    def _run_on_login(self, command: RunOnLogin) -> None:
        if self.state.on_login_begun:
            raise RefusedError("the login commands have been given already")
        self._on_login.extend(command.commands)
        self.update(on_login_begun=True)

    def _queue(
        self,
        message: ClientMessage,
        judge: Callable[[Reply, Replies], None],
        echo: tuple[str, str] | None = None,
        secrets: Sequence[str] = (),
    ) -> None:
        if len(self._outbox.waiting) >= MAX_WAITING:
            raise RefusedError(f"too much chat: {MAX_WAITING} lines are waiting to be sent")
        line = _Line(message, self.context.defer(), judge, echo, secrets)
        self._outbox.waiting.append(partial(self._send, line, self.context.expires_at))
        self._outbox.send_next(self.context.now)

    def _send(self, line: _Line, expires_at: float) -> None:
        if self.context.now > expires_at:
            line.reply.fail(TOO_LATE)
            return
        self.context.send(line.message)
        self._sent.append(line)
        self.context.settle(partial(self._caught_up, line))

    def _caught_up(self, line: _Line, replies: Replies) -> None:
        line.judge(line.reply, replies)
        self._sent.remove(line)

    def _conceal(self, text: str) -> str:
        return conceal(text, (secret for line in self._sent for secret in line.secrets))

    @handles(SetRooms)
    def _rooms(self, rooms: SetRooms) -> None:
        self.update(rooms=rooms)

    @handles(wire.ChannelLine)
    def _on_channel(self, line: wire.ChannelLine) -> None:
        if line.channel == wire.LegacyChannel.FELLOWSHIP_NOTICE:
            self.context.publish(ServerText(line.text, failure=False))
        else:
            self._hear(line)

    @handles(RoomMessage)
    def _in_room(self, message: RoomMessage) -> None:
        if message.line is not None:
            self._hear(message.line)

    @handles(wire.HearSpeech, wire.HearRangedSpeech, wire.HearEmote, wire.HearSoulEmote)
    def _hear(self, message: channels.Heard) -> None:
        if not (self.context.chat_wanted or self._sent):
            return
        self.context.publish(heard := channels.heard(message, self.context))
        echo = heard.channel, heard.text
        if heard.own and (line := next((each for each in self._sent if each.echo == echo), None)):
            line.echo = None
            line.reply.done("said")

    @handles(wire.HearTell)
    def _told(self, tell: wire.HearTell) -> None:
        self.context.publish(channels.told(tell))

    @handles(*get_args(Notice))
    def _noticed(self, notice: Notice) -> None:
        provoked = isinstance(notice, wire.WeenieError) and notice.error in self.context.provoked
        if self.context.chat_wanted and not provoked:
            text = self._conceal(sentence(notice))
            self.context.publish(ServerText(text, is_failure(notice), is_combat(notice)))

    @handles(wire.PopupString)
    def _popup(self, popup: wire.PopupString) -> None:
        self.context.publish(ServerText(popup.text, failure=False))


def _unheard(reply: Reply, replies: Replies) -> None:
    """Fail a line that was not echoed. One that was has had its outcome already."""
    reply.fail(replies.explanation)
