"""Test a behaviour with the pytest fixture `practice_farm`, or anything else against a `PracticeServer`.

Only the names in this module are public. See docs/reference/behaviours.md and practice-server.md.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from farm.sim.link import Faults, Link
    from farm.sim.operator import Operator
    from farm.sim.server import Outgoing, Server
    from farm.sim.settings import Settings
    from farm.sim.udp import PracticeServer
    from farm.sim.world.entities import Account as ServerAccount
    from farm.sim.world.entities import Character as ServerCharacter
    from farm.sim.world.entities import House
    from farm.sim.world.sheets import Vitals as ServerVitals
    from farm.sim.world.state import World
    from farm.testing.practice import QUICK_SETTINGS, PracticeFarm
    from farm.testing.visitor import Line, Visitor
    from farm.wire.chat import ChatType
    from farm.wire.confirmations import QuestionKind
    from farm.wire.option_table import Option
    from farm.wire.position import Position

__all__ = [
    "QUICK_SETTINGS",
    "ChatType",
    "Faults",
    "House",
    "Line",
    "Link",
    "Operator",
    "Option",
    "Outgoing",
    "Position",
    "PracticeFarm",
    "PracticeServer",
    "QuestionKind",
    "Server",
    "ServerAccount",
    "ServerCharacter",
    "ServerVitals",
    "Settings",
    "Visitor",
    "World",
]

_HOMES = {
    "QUICK_SETTINGS": "farm.testing.practice:QUICK_SETTINGS",
    "ChatType": "farm.wire.chat:ChatType",
    "Faults": "farm.sim.link:Faults",
    "House": "farm.sim.world.entities:House",
    "Line": "farm.testing.visitor:Line",
    "Link": "farm.sim.link:Link",
    "Operator": "farm.sim.operator:Operator",
    "Option": "farm.wire.option_table:Option",
    "Outgoing": "farm.sim.server:Outgoing",
    "Position": "farm.wire.position:Position",
    "PracticeFarm": "farm.testing.practice:PracticeFarm",
    "PracticeServer": "farm.sim.udp:PracticeServer",
    "QuestionKind": "farm.wire.confirmations:QuestionKind",
    "Server": "farm.sim.server:Server",
    # `farm.api` has a `Character` and `Vitals` of its own: what a bot knows, and not what is so.
    "ServerAccount": "farm.sim.world.entities:Account",
    "ServerCharacter": "farm.sim.world.entities:Character",
    "ServerVitals": "farm.sim.world.sheets:Vitals",
    "Settings": "farm.sim.settings:Settings",
    "Visitor": "farm.testing.visitor:Visitor",
    "World": "farm.sim.world.state:World",
}

if not TYPE_CHECKING:
    # Every run of pytest imports this package for its plugin, so the farm is imported on demand.
    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return resolve_name(_HOMES[name])
