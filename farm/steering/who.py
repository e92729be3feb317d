"""WHO is a label or a character's name. Labels are in lower case, so `Orla` is always a name."""

from farm.runtime.names import same_name
from farm.steering.desk import Desk


def name_of(desk: Desk, who: str) -> str | None:
    """The name of the character meant. For an account that is offline, the one that it played last."""
    bot = desk.planner.bots.get(who)
    if bot is None:
        return who
    return bot.snapshot.name or desk.planner.holds.last_character(bot)


def label_of(desk: Desk, server: str, who: str) -> str | None:
    """The account meant, by its label or by the character that it plays; None for somebody else."""
    bots = desk.planner.bots
    if who in bots:
        return who
    on_server = (label for label, bot in bots.items() if bot.config.server == server)
    return next((label for label in on_server if same_name(name_of(desk, label) or "", who)), None)
