"""What the planner tells a character to do, for as long as it plays."""

from dataclasses import field
from typing import Literal

from farm.config.buffing import BuffTable
from farm.config.hunting import HuntTable
from farm.config.restocking import RestockTable
from farm.loot.profile import Profile
from farm.model.advancement import Weights
from farm.model.commands.verb import Command
from farm.model.frozen import Frozen
from farm.model.game_data import GameData
from farm.play.buff_board import BuffBoard
from farm.play.doors import DoorTurns
from farm.play.errands import Errand
from farm.play.excursion import Excursion
from farm.play.hunt_memory import HuntMemory
from farm.play.party import Party
from farm.play.patients import Patients
from farm.play.steps import Bookmark, Route
from farm.play.trail import Trail
from farm.runtime.actions.give import Receiver
from farm.runtime.signals import Signal
from farm.runtime.world.geography import is_within
from farm.wire.position import Position


class Following(Frozen):
    """Run behind the leader of this trail, as number `rank` in the file, counted from 0."""

    trail: Trail
    rank: int = 0
    run_hops: bool = False
    """Whether to run, outdoors, where the leader made a jump that the character cannot repeat."""

    @property
    def leader(self) -> str:
        return self.trail.leader


class Routing(Frozen):
    """Run this route, as number `rank` of those that run it, counted from 0."""

    route: Route
    bookmark: Bookmark
    rank: int = 0
    run_hops: bool = False


class Healing(Frozen):
    """Heal the character, and perhaps its `fellows`, when they are `below` this share of their health."""

    below: float
    fellows: bool
    patients: Patients
    """Shared by all healers on the server."""


class Buffing(Frozen):
    """Post the own buffs on this board. With `own` settings, also cast buffs."""

    board: BuffBoard
    given: frozenset[BuffTable]
    """The settings of all buffers that look after the character."""
    own: BuffTable | None = None
    seat: str | None = None
    """The fellowship that a buffer is to have joined first."""


class Hunting(Frozen):
    """Hunt with this party, as number `rank` of its hunters, counted from 0."""

    settings: HuntTable
    party: Party
    excursion: Excursion
    rank: int = 0
    loot: Profile | str | None = None
    """The profile, or why it cannot be read."""
    seat: str | None = None
    """The fellowship that the character is to have joined first."""
    mule: Receiver | str | None = None
    """One of the farm's own characters, or somebody else's name."""
    memory: HuntMemory = field(default_factory=HuntMemory)

    def centre(self, here: Position) -> Position:
        """That of the ground which the hunter may run on: the party's spot, or where it left its way."""
        start, spot = self.excursion.start(here), self.party.spot
        return spot if spot and is_within(start, spot, self.settings.radius) else start


class Restocking(Frozen):
    """Keep the supplies of this table in stock. In place of a route there may be why it cannot be had."""

    table: RestockTable
    out: Route | str | None
    back: Route | str | None
    errand: Errand
    run_hops: bool = False


class Role(Frozen):
    """One character's duties, with their settings. With no arguments it has none."""

    buff: Buffing | None = None
    follow: Following | None = None
    route: Routing | None = None
    listens: tuple[Trail, ...] = ()
    """Trails to feed without following them: one that is being recorded, and the character's own."""
    leave_academy: bool | Route | str = False
    """True for the built-in way; or the user's own, or why that cannot be read."""
    heal: Healing | None = None
    hunt: Hunting | None = None
    restock: Restocking | None = None
    spend: Weights | Literal[False] = False
    merge: bool = False
    """Whether to merge stacks. It comes with any duty, and with being a hunt's mule."""
    game_data: GameData | None = None
    """The user's own tables, which a character has even without a duty."""
    doors: DoorTurns = field(default_factory=DoorTurns, compare=False)
    """Shared by all characters on the server."""


class AssignRole(Command):
    """Take this role in place of the present one."""

    role: Role


class RoleChanged(Signal):
    """The arbiter has taken this role."""

    role: Role


class DutyWanted(Signal):
    """A user's command needs the duty of this name, whatever the role says; or it no longer does."""

    name: str
    wanted: bool


class StopPlaying(Command):
    """End every action that can be ended, and every command that waits. A role's duties then start again."""
