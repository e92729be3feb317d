"""`remote`: named owners command a bot by tell."""

from collections.abc import Collection
from functools import partial
from typing import Annotated, get_args

from pydantic import BaseModel, ConfigDict, Field

from farm.api import Behaviour, Bot, NotInWorldError, RecallPlace, Tell, TellCommand, Timer, same_name

PLACES: tuple[RecallPlace, ...] = get_args(RecallPlace)
HELP = f"I know: status, where, follow, stay, come, recall [{'|'.join(PLACES)}], invite, help."
LOOK_EVERY = 1.0
BESIDE = 15.0
"""Within so many metres, a follower that stands has arrived. In a long file it may stop further off."""

_MOVES = {"follow": "Following you.", "stay": "Staying here.", "come": "Coming."}


def commands_for(owners: Collection[str]) -> list[TellCommand]:
    """What `remote` obeys. Anything else is conversation, and gets no answer."""
    words = ("status", "where", "follow", "stay", "come", "invite", "help")
    plain = [TellCommand(word, senders=owners) for word in words]
    return [*plain, TellCommand("recall", arguments=True, senders=owners)]


class RemoteSettings(BaseModel):
    """Who may give commands."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    owners: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1)


class Remote(Behaviour):
    """Obeys its owners' tells. See docs/reference/behaviours.md."""

    Settings = RemoteSettings
    settings: RemoteSettings

    _coming: Timer | None = None

    @classmethod
    def tell_commands(cls, settings: RemoteSettings) -> list[TellCommand]:
        return commands_for(settings.owners)

    def on_tell(self, bot: Bot, tell: Tell) -> None:
        if not any(command.takes(tell) for command in self.tell_commands(self.settings)):
            return
        self.log.info("obeying", owner=tell.sender, command=tell.text)
        try:
            bot.tell(tell.sender, self._move(bot, tell) or _obey(bot, tell))
        except NotInWorldError:
            self.log.info("left the world before it could answer", owner=tell.sender)

    def _move(self, bot: Bot, tell: Tell) -> str | None:
        """Obey `follow`, `stay` or `come`, and return the answer. None for any other command."""
        word = TellCommand.split(tell.text)[0]
        if word not in _MOVES:
            return None
        self._stop_coming()
        if not (ordered := bot.stay() if word == "stay" else bot.follow(tell.sender)):
            return f"I cannot {word}: {ordered.detail}"
        if word == "come":
            self._coming = self.every(LOOK_EVERY, partial(self._watch_coming, tell.sender))
        return _MOVES[word]

    def _watch_coming(self, owner: str, bot: Bot) -> None:
        """Follow no further once the bot is beside the owner, or cannot get there."""
        # Looking comes first, as it brings the snapshot up to date.
        near = [each.name for each in bot.look().nearby if each.kind == "player" and each.distance <= BESIDE]
        now = bot.snapshot()
        if not same_name(now.following or "", owner):
            self._stop_coming()  # another command has come in between
        elif not now.play.action and (owner in near or now.play.problem or not now.keeping_up):
            self._stop_coming()
            bot.stay()
            bot.tell(owner, f"I cannot come: {now.play.problem}" if now.play.problem else "I am here.")

    def _stop_coming(self) -> None:
        if self._coming:
            self._coming.cancel()
            self._coming = None


def _obey(bot: Bot, tell: Tell) -> str:
    match TellCommand.split(tell.text):
        case ["status"]:
            return _status(bot)
        case ["where"]:
            return f"Position: {bot.place}."
        case ["recall"]:
            return _recall(bot, PLACES[0])
        case ["recall", place] if place in PLACES:
            return _recall(bot, place)
        case ["invite"]:
            return _invite(bot, tell.sender)
    return HELP


def _status(bot: Bot) -> str:
    vitals, fellowship = bot.vitals, bot.fellowship
    gauges = {"health": vitals.health, "stamina": vitals.stamina, "mana": vitals.mana}
    figures = ", ".join(f"{name} {gauge.current}/{gauge.maximum}" for name, gauge in gauges.items())
    company = f"{fellowship.name} ({len(fellowship.members)}/9)" if fellowship else "none"
    trouble = f" Held up: {problem}" if (problem := bot.play.problem) else ""
    return f"Level {bot.character.level}, {figures}. Fellowship: {company}.{trouble}"


def _recall(bot: Bot, place: RecallPlace) -> str:
    arrived = bot.recall(place)
    return f"Recalled to the {place}." if arrived else f"No recall: {arrived.detail}"


def _invite(bot: Bot, owner: str) -> str:
    if bot.fellowship is None and not (created := bot.create_fellowship(bot.character.name)):
        return f"No fellowship: {created.detail}"
    joined = bot.recruit(owner)
    return "Welcome." if joined else f"Not recruited: {joined.detail}"
