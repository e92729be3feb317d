"""The kinds of argument that several commands share, and whom a WHO means.

A WHO is a label or a character's name. Labels are in lower case, so `Orla` is always a name.
"""

from typing import Annotated

from pydantic import AfterValidator, Field

from farm.config.values import composed
from farm.model.names import same_name
from farm.planning.planner import Planner

LONGEST_DURATION = 10 * 365 * 86400


def _words(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return composed(text)


Seconds = Annotated[float, Field(ge=0, le=LONGEST_DURATION, allow_inf_nan=False)]
Lifetime = Annotated[Seconds, Field(gt=0)]
Words = Annotated[str, AfterValidator(_words)]


def name_of(planner: Planner, who: str) -> str | None:
    """The name of the character meant. For an account that is offline, the one that it played last."""
    bot = planner.bots.get(who)
    if bot is None:
        return who
    return bot.snapshot.name or planner.holds.last_character(bot)


def label_of(planner: Planner, server: str, who: str) -> str | None:
    """The account meant, by its label or by the character that it plays; None for somebody else."""
    if who in planner.bots:
        return who
    on_server = (label for label, bot in planner.bots.items() if bot.config.server == server)
    return next((label for label in on_server if same_name(name_of(planner, label) or "", who)), None)
