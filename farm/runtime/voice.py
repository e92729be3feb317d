"""The owner of chat: it speaks, listens, and tells from the server's answers what came of each line."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import get_args

from farm.runtime import channels, chat_text
from farm.runtime.allegiance import AllegianceState
from farm.runtime.chat import Channel, ChatHeard, ChatState, RunOnLogin, Say, ServerCommand, ServerSaid, Tell
from farm.runtime.context import TOO_LATE, Context, Reply
from farm.runtime.names import same_name
from farm.runtime.notices import Notice, Replies, is_failure, sentence
from farm.runtime.options import OptionsState
from farm.runtime.outbox import MAX_WAITING, Outbox
from farm.runtime.owner import Owner, handles
from farm.runtime.phase import PLAYING
from farm.runtime.signals import RefusedError
from farm.wire import chat as wire
from farm.wire.message import ClientMessage
from farm.wire.turbine_chat import RoomMessage, RoomSay, SetRooms

ON_LOGIN_INTERVAL = 0.5

_BLOCKED, _NOT_LISTENING, _AWAY = 0x051F, 0x0551, 0x055E
_COMMAND_REFUSALS = (chat_text.UNKNOWN_COMMAND, "Invalid parameter count")


@dataclass(eq=False)
class _Line:
    """From its command until the server has caught up with it."""

    message: ClientMessage
    reply: Reply
    judge: Callable[[Reply, Replies], None]
    echo: tuple[str, str] | None
    """The channel and the text with which it should come back."""
    secrets: Sequence[str]


class Voice(Owner[ChatState]):
    """Echoes nothing locally: the server returns the character's own lines."""

    empty = ChatState()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outbox = Outbox()
        self._sent: list[_Line] = []
        self._on_login: deque[str] = deque()
        self._room_requests = 0

    def reset(self) -> None:
        super().reset()
        self._outbox = Outbox()
        self._sent.clear()
        self._on_login.clear()
        self._room_requests = 0

    def steered(self, before: ChatState, after: ChatState) -> bool:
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
        chat_text.check_speech(text, in_room=channel in channels.ROOMS)
        self._queue(self._speech(channel, text), _unheard, echo=(channel, text))

    def _speech(self, channel: Channel, text: str) -> ClientMessage:
        if channel in channels.LEGACY_CHANNELS:
            return wire.ChannelSay(channel=channels.LEGACY_CHANNELS[channel], text=text)
        if channel in channels.ROOMS:
            room, kind = self._room(channel), channels.ROOMS[channel].kind
            self._room_requests += 1
            guid = self.context.guid
            return RoomSay(context=self._room_requests, room=room, text=text, guid=guid, room_kind=kind)
        if channel == Channel.EMOTE:
            return wire.Emote(text=text)
        if channel == Channel.LOCAL:
            return wire.Talk(text=text)
        raise RefusedError(f"there is no channel {channel!r}; there are {', '.join(Channel)}")

    def _room(self, channel: Channel) -> int:
        if not self.context.state(OptionsState).words.has(channels.ROOMS[channel].listening):
            raise RefusedError(sentence(wire.WeenieErrorWithString(error=_NOT_LISTENING, text=channel)))
        rooms = self.state.rooms
        if rooms is None:
            raise RefusedError("the server has not offered any chat rooms")
        if channel == Channel.ALLEGIANCE:
            # The profile follows every oath and break. The list of rooms does not.
            room, lack = self.context.state(AllegianceState).room, "not in an allegiance"
        else:
            room, lack = getattr(rooms, channel), f"the server has no {channel} room"
        if not room:
            raise RefusedError(lack)
        return room

    @handles(Tell)
    def _tell(self, command: Tell) -> None:
        chat_text.check_name(command.name)
        chat_text.check_speech(command.text)
        if same_name(command.name, self.context.name or ""):
            raise RefusedError("that is the character's own name")
        self._queue(wire.TellByName(text=command.text, name=command.name), partial(_judge_tell, command))

    @handles(ServerCommand)
    def _command(self, command: ServerCommand) -> None:
        chat_text.check_command(command.text)
        secrets = chat_text.secrets_of(command.text)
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
        if self._outbox.full:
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
        return chat_text.conceal(text, (secret for line in self._sent for secret in line.secrets))

    @handles(SetRooms)
    def _rooms(self, rooms: SetRooms) -> None:
        self.update(rooms=rooms)

    @handles(wire.HearSpeech, wire.HearRangedSpeech, wire.HearEmote, wire.HearSoulEmote)
    def _nearby(self, message: wire.HearSpeech | wire.HearRangedSpeech | wire.HearEmote) -> None:
        self._hear(channels.heard_nearby(message, self.context))

    @handles(wire.ChannelLine)
    def _on_channel(self, line: wire.ChannelLine) -> None:
        if line.channel == wire.LegacyChannel.FELLOWSHIP_NOTICE:
            self.context.publish(ServerSaid(line.text, failure=False))
        else:
            self._hear(channels.heard_on_channel(line, self.context))

    @handles(RoomMessage)
    def _in_room(self, message: RoomMessage) -> None:
        if message.line is not None:
            self._hear(channels.heard_in_room(message.line, self.context))

    def _hear(self, heard: ChatHeard) -> None:
        self.context.publish(heard)
        if heard.own and (
            line := next((x for x in self._sent if x.echo == (heard.channel, heard.text)), None)
        ):
            line.echo = None
            line.reply.done("said")

    @handles(wire.HearTell)
    def _told(self, tell: wire.HearTell) -> None:
        self.context.publish(channels.told(tell))

    @handles(*get_args(Notice))
    def _noticed(self, notice: Notice) -> None:
        self.context.publish(ServerSaid(self._conceal(sentence(notice)), is_failure(notice)))

    @handles(wire.PopupString)
    def _popup(self, popup: wire.PopupString) -> None:
        self.context.publish(ServerSaid(popup.text, failure=False))


def _unheard(reply: Reply, replies: Replies) -> None:
    """A line that came back has had its outcome already."""
    reply.fail(replies.explanation)


def _judge_tell(tell: Tell, reply: Reply, replies: Replies) -> None:
    ending = f', "{tell.text}"'
    confirmed = [text for text in replies.texts if text.startswith("You tell ") and text.endswith(ending)]
    if blocked := replies.with_code(_BLOCKED):
        reply.fail(blocked)
    elif confirmed:
        name = confirmed[0].removeprefix("You tell ").removesuffix(ending)
        away = replies.with_code(_AWAY)
        reply.done(f"told {name}; {away}" if away else f"told {name}", name=name)
    else:
        reply.fail(replies.explanation)
