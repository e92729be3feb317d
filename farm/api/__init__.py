"""Script a farm: `connect` to a running one, or write a `Behaviour` that runs inside it.

See docs/reference/api.md.

Only the names in this module are public.
"""

from farm.api.behaviour import Behaviour, Timer
from farm.api.bot import Bot, Bots
from farm.api.connection import Connection, connect
from farm.api.errors import FarmError, NotInWorldError, NotReadyError, NotRunningError, UsageError
from farm.api.metrics import Metrics
from farm.api.results import Result, Results
from farm.api.statuses import (
    AccountStatus,
    AllegianceStatus,
    FellowshipReport,
    FellowshipStatus,
    Reloaded,
    Status,
)
from farm.api.store import Store
from farm.api.tell_commands import TellCommand
from farm.model.commands.chat import Channel
from farm.model.commands.options import OptionName
from farm.model.commands.travel import RecallPlace
from farm.model.events import (
    AllegianceChanged,
    BehaviourProblem,
    Chat,
    Death,
    EmptySeat,
    Event,
    FellowshipChanged,
    FellowshipStateChanged,
    HeardOn,
    LastSignOfLife,
    Level,
    Missed,
    OptionFlush,
    OptionSet,
    OverrideChanged,
    RosterChanged,
    SelectorAssigned,
    SentTellsLeftOut,
    ServerText,
    StateChanged,
    Tell,
    TellSent,
    TellsLeftOut,
    XpEarned,
)
from farm.model.names import same_name
from farm.model.views import (
    Allegiance,
    Character,
    Fellow,
    Fellowship,
    FellowshipStateName,
    Gauge,
    ListedCharacter,
    Member,
    Nearby,
    NearbyKind,
    Place,
    Play,
    RosterEntry,
    SharingName,
    Snapshot,
    StateName,
    Vitals,
)

__all__ = [
    "AccountStatus",
    "Allegiance",
    "AllegianceChanged",
    "AllegianceStatus",
    "Behaviour",
    "BehaviourProblem",
    "Bot",
    "Bots",
    "Channel",
    "Character",
    "Chat",
    "Connection",
    "Death",
    "EmptySeat",
    "Event",
    "FarmError",
    "Fellow",
    "Fellowship",
    "FellowshipChanged",
    "FellowshipReport",
    "FellowshipStateChanged",
    "FellowshipStateName",
    "FellowshipStatus",
    "Gauge",
    "HeardOn",
    "LastSignOfLife",
    "Level",
    "ListedCharacter",
    "Member",
    "Metrics",
    "Missed",
    "Nearby",
    "NearbyKind",
    "NotInWorldError",
    "NotReadyError",
    "NotRunningError",
    "OptionFlush",
    "OptionName",
    "OptionSet",
    "OverrideChanged",
    "Place",
    "Play",
    "RecallPlace",
    "Reloaded",
    "Result",
    "Results",
    "RosterChanged",
    "RosterEntry",
    "SelectorAssigned",
    "SentTellsLeftOut",
    "ServerText",
    "SharingName",
    "Snapshot",
    "StateChanged",
    "StateName",
    "Status",
    "Store",
    "Tell",
    "TellCommand",
    "TellSent",
    "TellsLeftOut",
    "Timer",
    "UsageError",
    "Vitals",
    "XpEarned",
    "connect",
    "same_name",
]
