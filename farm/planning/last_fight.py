"""Lets a hunter whose time is up finish its fight, and run back to where it left its way."""

from farm.model.phase import Phase
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.play.arbiter import PlayState

LONGEST = 90.0
"""The seconds that it gets for that."""
_LOOK_INTERVAL = 1.0


def finishes_a_fight(bot: PlannedAccount, agenda: Agenda) -> bool:
    """Whether to leave the character as it is for now. Once asked, it begins no other fight."""
    hunt = bot.snapshot[PlayState].role.hunt
    if hunt is None or bot.hold or bot.phase is not Phase.IN_WORLD:
        return False
    since = hunt.memory.leaving_since = hunt.memory.leaving_since or agenda.now
    is_busy = agenda.now < hunt.party.fights_until or bool(hunt.excursion.points)
    return is_busy and not agenda.reached(min(agenda.now + _LOOK_INTERVAL, since + LONGEST))
