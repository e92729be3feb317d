"""WHO is a label or a character's name. Labels are in lower case, so `Orla` is always a name."""

from farm.planning.facts import KnownCharacter
from farm.runtime.names import same_name
from farm.steering.desk import Desk


def name_of(desk: Desk, who: str) -> str | None:
    """The name of the character meant. For an account that is offline, the one that it played last."""
    bot = desk.planner.bots.get(who)
    if bot is None:
        return who
    last = desk.planner.memory.get(KnownCharacter, who, bot.assigned[1]) if bot.assigned else None
    return bot.snapshot.name or (last.name if last else None)


def label_of(desk: Desk, server: str, who: str) -> str | None:
    """The account meant, by its label or by the character that it plays; None for somebody else."""
    bots = desk.planner.bots
    if who in bots:
        return who
    on_server = (label for label, bot in bots.items() if bot.config.server == server)
    return next((label for label in on_server if same_name(name_of(desk, label) or "", who)), None)
