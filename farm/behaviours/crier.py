"""`crier`: repeats a line to those nearby."""

from pydantic import BaseModel, ConfigDict, Field, field_validator

from farm.api import Behaviour, Bot

SHORTEST_INTERVAL = 60
"""Everybody within earshot has to read each line."""
LONGEST_INTERVAL = 86_400
LONGEST_TEXT = 1000


class CrierSettings(BaseModel):
    """What to say, and how often."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    text: str = Field(min_length=1, max_length=LONGEST_TEXT)
    seconds: float = Field(default=300, ge=SHORTEST_INTERVAL, le=LONGEST_INTERVAL)

    @field_validator("text")
    @classmethod
    def _can_be_said(cls, text: str) -> str:
        if text.startswith("@"):
            raise ValueError("begins with @, so the server would take it for a command; reword it")
        if not text.isprintable() or text.encode("cp1252", "ignore").decode("cp1252") != text:
            raise ValueError("must be one line in Windows-1252, which is all that the game can carry")
        return text


class Crier(Behaviour):
    """Says its line at intervals, while in the world. See docs/reference/behaviours.md."""

    Settings = CrierSettings
    settings: CrierSettings

    def on_start(self, bot: Bot) -> None:
        self.every(self.settings.seconds, self._cry)

    def _cry(self, bot: Bot) -> None:
        if bot.in_world:
            bot.say(self.settings.text)
