"""`remote`: named owners command a bot by tell."""

import re
from typing import Annotated, get_args

from pydantic import BaseModel, ConfigDict, Field

from farm.api import Behaviour, Bot, NotInWorldError, RecallPlace, Tell, same_name

PLACES: tuple[RecallPlace, ...] = get_args(RecallPlace)
HELP = f"I know: status, where, recall [{'|'.join(PLACES)}], invite, help."

_COMMAND = re.compile(r"status|where|invite|help|recall( .+)?")


def is_command(text: str) -> bool:
    """Whether a tell is meant as a command. Anything else is conversation, and gets no answer."""
    return _COMMAND.fullmatch(" ".join(_words(text))) is not None


def _words(text: str) -> list[str]:
    return text.lower().rstrip(" .!?").split()


class RemoteSettings(BaseModel):
    """Who may give commands."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    owners: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1)


class Remote(Behaviour):
    """Obeys its owners' tells. See docs/reference/behaviours.md."""

    Settings = RemoteSettings
    settings: RemoteSettings

    def on_tell(self, bot: Bot, tell: Tell) -> None:
        # An NPC can have the same name as a player.
        owner = tell.from_player and any(same_name(tell.sender, name) for name in self.settings.owners)
        if not (owner and is_command(tell.text)):
            return
        self.log.info("obeying", owner=tell.sender, command=tell.text)
        try:
            bot.tell(tell.sender, _obey(bot, tell))
        except NotInWorldError:
            self.log.info("left the world before it could answer", owner=tell.sender)


def _obey(bot: Bot, tell: Tell) -> str:
    match _words(tell.text):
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
