"""A first behaviour. farm.toml gives it to an account."""

from farm.api import Behaviour, Bot, Tell


class Greeter(Behaviour):
    """Answers every tell."""

    def on_tell(self, bot: Bot, tell: Tell) -> None:
        bot.tell(tell.sender, f"{bot.character.name} is level {bot.character.level}.")
