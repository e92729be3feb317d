"""`remote`: named owners command a bot by tell."""

from collections.abc import Collection
from typing import Annotated, get_args

from pydantic import BaseModel, ConfigDict, Field

from farm.api import Behaviour, Bot, NotInWorldError, RecallPlace, Tell, TellCommand

PLACES: tuple[RecallPlace, ...] = get_args(RecallPlace)
HELP = f"I know: status, where, recall [{'|'.join(PLACES)}], invite, help."


def commands_for(owners: Collection[str]) -> list[TellCommand]:
    """What `remote` obeys. Anything else is conversation, and gets no answer."""
    plain = [TellCommand(word, senders=owners) for word in ("status", "where", "invite", "help")]
    return [*plain, TellCommand("recall", arguments=True, senders=owners)]


class RemoteSettings(BaseModel):
    """Who may give commands."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    owners: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1)


class Remote(Behaviour):
    """Obeys its owners' tells. See docs/reference/behaviours.md."""

    Settings = RemoteSettings
    settings: RemoteSettings

    @classmethod
    def tell_commands(cls, settings: RemoteSettings) -> list[TellCommand]:
        return commands_for(settings.owners)

    def on_tell(self, bot: Bot, tell: Tell) -> None:
        if not any(command.takes(tell) for command in self.tell_commands(self.settings)):
            return
        self.log.info("obeying", owner=tell.sender, command=tell.text)
        try:
            bot.tell(tell.sender, _obey(bot, tell))
        except NotInWorldError:
            self.log.info("left the world before it could answer", owner=tell.sender)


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
    return f"Level {bot.character.level}, {figures}. Fellowship: {company}."


def _recall(bot: Bot, place: RecallPlace) -> str:
    arrived = bot.recall(place)
    return f"Recalled to the {place}." if arrived else f"No recall: {arrived.detail}"


def _invite(bot: Bot, owner: str) -> str:
    if bot.fellowship is None and not (created := bot.create_fellowship(bot.character.name)):
        return f"No fellowship: {created.detail}"
    joined = bot.recruit(owner)
    return "Welcome." if joined else f"Not recruited: {joined.detail}"
