"""WHO is a label or a character's name. Labels are in lower case, so `Orla` is always a name."""

from farm.model.names import same_name
from farm.requests.runner import RequestRunner


def name_of(runner: RequestRunner, who: str) -> str | None:
    """The name of the character meant. For an account that is offline, the one that it played last."""
    bot = runner.planner.bots.get(who)
    if bot is None:
        return who
    return bot.snapshot.name or runner.planner.holds.last_character(bot)


def label_of(runner: RequestRunner, server: str, who: str) -> str | None:
    """The account meant, by its label or by the character that it plays; None for somebody else."""
    bots = runner.planner.bots
    if who in bots:
        return who
    on_server = (label for label, bot in bots.items() if bot.config.server == server)
    return next((label for label in on_server if same_name(name_of(runner, label) or "", who)), None)
