"""The public names of `farm.testing`.

Some begin with `Server` because `farm.api` has a `Character` and `Vitals` of its own: what a bot knows.
"""

from farm.sim.link import Faults, Link
from farm.sim.operator import Operator
from farm.sim.server import Outgoing, Server
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from farm.sim.world.catalogue import Traits
from farm.sim.world.creatures import Camp
from farm.sim.world.entities import Account as ServerAccount
from farm.sim.world.entities import Character as ServerCharacter
from farm.sim.world.entities import House
from farm.sim.world.fixtures import Door, Lifestone, Npc, Pet, Portal, Token, Vendor
from farm.sim.world.sheets import Vitals as ServerVitals
from farm.sim.world.state import World
from farm.sim.world.terrain import Floor, Wall
from farm.testing.practice import QUICK_SETTINGS, PracticeFarm
from farm.testing.visitor import Line, Visitor
from farm.wire.chat import ChatType
from farm.wire.confirmations import QuestionKind
from farm.wire.option_table import Option
from farm.wire.position import Position

__all__ = [
    "QUICK_SETTINGS",
    "Camp",
    "ChatType",
    "Door",
    "Faults",
    "Floor",
    "House",
    "Lifestone",
    "Line",
    "Link",
    "Npc",
    "Operator",
    "Option",
    "Outgoing",
    "Pet",
    "Portal",
    "Position",
    "PracticeFarm",
    "PracticeServer",
    "QuestionKind",
    "Server",
    "ServerAccount",
    "ServerCharacter",
    "ServerVitals",
    "Settings",
    "Token",
    "Traits",
    "Vendor",
    "Visitor",
    "Wall",
    "World",
]
