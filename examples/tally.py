"""A behaviour that remembers across restarts."""

from farm.api import Behaviour, Bot, Tell

DAY = 86_400


class Tally(Behaviour):
    """Counts each player's tells, and starts afresh after a day of running."""

    def on_start(self, bot: Bot) -> None:
        self.every(DAY, lambda _: self.store.clear())

    def on_tell(self, bot: Bot, tell: Tell) -> None:
        self.store[tell.sender] = self.store.get(tell.sender, 0) + 1
        self.metrics.count("tells")
        bot.tell(tell.sender, f"That makes {self.store[tell.sender]}.")
