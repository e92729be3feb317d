"""A behaviour with settings and a timer: { use = "crier.py:Crier", settings = { text = "Buffs here" } }."""

from pydantic import BaseModel, Field

from farm.api import Behaviour, Bot


class Crier(Behaviour):
    """Repeats a line to those nearby."""

    class Settings(BaseModel):
        """`farm check` judges the config by these."""

        text: str
        seconds: float = Field(default=300, gt=0)

    def on_start(self, bot: Bot) -> None:
        self.every(self.settings.seconds, self.cry)

    def cry(self, bot: Bot) -> None:
        if bot.in_world:
            bot.say(self.settings.text)
