"""Script a farm: `connect` to a running one, or write a `Behaviour` that runs inside it.

See docs/reference/api.md.

Only the names in this module are public.
"""

from farm.api.behaviour import Behaviour, Timer
from farm.api.bot import Bot, Bots
from farm.api.connection import Connection, connect
from farm.api.errors import FarmError, NotInWorldError, NotReadyError, NotRunningError, UsageError
from farm.api.results import Result, Results
from farm.model.commands.chat import Channel
from farm.model.commands.options import OptionName
from farm.model.commands.travel import RecallPlace
from farm.model.events import (
    BehaviourProblem,
    Chat,
    Death,
    Event,
    FellowshipChanged,
    Level,
    Missed,
    ServerText,
    StateChanged,
    Tell,
)
from farm.model.names import same_name
from farm.model.views import (
    Allegiance,
    Character,
    Fellow,
    Fellowship,
    Gauge,
    Nearby,
    Place,
    Snapshot,
    Vitals,
)

__all__ = [
    "Allegiance",
    "Behaviour",
    "BehaviourProblem",
    "Bot",
    "Bots",
    "Channel",
    "Character",
    "Chat",
    "Connection",
    "Death",
    "Event",
    "FarmError",
    "Fellow",
    "Fellowship",
    "FellowshipChanged",
    "Gauge",
    "Level",
    "Missed",
    "Nearby",
    "NotInWorldError",
    "NotReadyError",
    "NotRunningError",
    "OptionName",
    "Place",
    "RecallPlace",
    "Result",
    "Results",
    "ServerText",
    "Snapshot",
    "StateChanged",
    "Tell",
    "Timer",
    "UsageError",
    "Vitals",
    "connect",
    "same_name",
]
