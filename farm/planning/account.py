"""What the planner knows about one account: what is wanted of it, and what it last reported."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from farm.config.model import AccountConfig, Selector, ServerConfig
from farm.model.commands.verb import Command
from farm.model.holds import Hold
from farm.model.phase import PLAYING, Phase
from farm.model.status import (
    AccountState,
    AccountStatus,
    CharacterStatus,
    HoldStatus,
    Reason,
    Waiting,
)
from farm.model.views import Play, RosterEntry
from farm.play.arbiter import PlayState
from farm.play.role import Role
from farm.runtime.actions.give import Receiver
from farm.runtime.barrier import BarrierState
from farm.runtime.session import offline_snapshot
from farm.runtime.snapshot import Snapshot
from farm.runtime.social.fellowship import Fellowship, FellowshipState
from farm.runtime.social.options import OptionsState
from farm.runtime.world.character import CharacterState
from farm.transport.counters import LinkCounters
from farm.wire.option_table import Option

NO_ROLE = Role()


@dataclass(frozen=True)
class Desired:
    """How an account is wanted in the world."""

    selector: Selector
    options: Mapping[Option, bool]
    fellowship: str | None = None
    early: bool = False
    """Only so as to be there when a window opens."""
    visit: bool = False
    """Only for a user's command at the roster."""
    turn: int = 0
    """If only a population wants it, its place among all such accounts, from 1."""

    @property
    def asks(self) -> bool:
        """Whether it is to wait at the roster for somebody to choose."""
        return self.selector.kind == "ask"


@dataclass(eq=False)
class PlannedAccount:
    """One account. Several parts of the planner fill it in during a pass."""

    config: AccountConfig
    server: ServerConfig
    snapshot: Snapshot = field(default_factory=lambda: offline_snapshot(1))
    link: LinkCounters = field(default_factory=LinkCounters)
    """The account's own counters, which say when it last heard the server."""
    desired: Desired | None = None
    hold: Hold | None = None
    admitted: bool = False
    """Wanted, not held, and within the server's cap."""
    assigned: tuple[Selector, int] | None = None
    """The latest selector that was resolved, and its guid."""
    retiring: bool = False
    """The config no longer has it. Once it is offline, it is `gone`."""
    gone: bool = False
    succeeding: bool = False
    """Its login still belongs to a retiring account, as after a change of label."""
    actor_failures: int = 0
    names_tried: int = 0
    lost_characters: tuple[str, ...] = ()
    """The characters that it was known to have when its roster turned up empty."""
    roster_requests: int = 0
    """How many of a user's commands need it at the roster."""
    visiting: RosterEntry | None = None
    """The character that one of those commands wants in the world, only to see its items."""
    visited: RosterEntry | None = None
    """The same, until it has left again. It takes no commands, and behaviours do not hear of it."""
    expected_vassals: list[str] = field(default_factory=list)
    """The names whose oath a user's command has announced."""

    temporary_friends: dict[int, frozenset[str]] = field(default_factory=dict)
    """For each character, the names that the farm has put on its friends list. A drop leaves them there."""

    role: Role = NO_ROLE
    obstacle: Play | None = None
    """A duty that is left out of the role, and why."""

    ordered: int = 0
    obeyed: int = 0
    """The serial numbers of the last order sent, and of the last that `snapshot` reflects."""
    recent: list[tuple[float, int, Command]] = field(default_factory=list)

    waiting: AccountState = Phase.OFFLINE
    reason: Reason | None = None

    @property
    def label(self) -> str:
        return self.config.label

    @property
    def identity(self) -> str:
        """The server and login. If they change, the label means another account."""
        return f"{self.server.name}/{self.server.host}:{self.server.port}/{self.config.login.lower()}"

    @property
    def login_key(self) -> tuple[tuple[str, int], str]:
        """The account as the server knows it, whatever the config calls the two."""
        return self.server.address, self.config.login.lower()

    @property
    def released(self) -> bool:
        return self.hold is not None and self.hold.state is Waiting.RELEASED

    @property
    def source(self) -> str:
        """What a stored choice of character depends on."""
        return f"{self.config.server}/{self.config.login.lower()}/{self.config.character}"

    @property
    def phase(self) -> Phase:
        return self.snapshot.phase

    @property
    def guid(self) -> int:
        return self.snapshot.guid

    @property
    def name(self) -> str:
        return self.snapshot.name or ""

    @property
    def level(self) -> int | None:
        return self.snapshot[CharacterState].level

    @property
    def entered_at(self) -> float:
        return self.snapshot[CharacterState].entered_at or 0.0

    @property
    def fellowship(self) -> Fellowship | None:
        return self.snapshot[FellowshipState].current

    @property
    def wanted(self) -> bool:
        return not (self.desired is None or self.desired.asks or self.desired.early or self.released)

    @property
    def current(self) -> bool:
        """Whether the snapshot shows the effect of every order sent."""
        return self.obeyed >= self.ordered

    @property
    def connected(self) -> bool:
        """Whether it has a connection, counting a login that is ordered and not yet reported."""
        return self.phase is not Phase.OFFLINE or not self.current

    @property
    def settled(self) -> bool:
        """Whether the server, too, has caught up with every order sent."""
        return self.current and self.snapshot[BarrierState].settled

    @property
    def playing(self) -> bool:
        """Whether the wanted character is in the world, and is to stay there."""
        if self.desired is None or not self.admitted or self.roster_requests or self.phase not in PLAYING:
            return False
        return self.assigned == (self.desired.selector, self.guid)

    @property
    def prepared(self) -> bool:
        """Whether it is playing, with the wanted options in force on the server."""
        options = self.snapshot[OptionsState]
        return (
            self.playing
            and options.confirmed
            and options.configured == (self.desired and self.desired.options)
        )

    @property
    def as_wanted(self) -> bool:
        return self.phase is Phase.IN_WORLD and self.prepared

    @property
    def state(self) -> AccountState:
        return self.waiting if self.phase is Phase.OFFLINE else self.phase

    @property
    def cause(self) -> str:
        if self.hold:
            return self.hold.cause
        if self.desired and not self.admitted:
            return "max_sessions"
        return self.snapshot.ending.refusal.cause if self.snapshot.ending else ""

    @property
    def receiver(self) -> Receiver:
        """The present character, as one that others hand items over to."""
        return Receiver(self.label, self.guid, self.name, lambda: self.snapshot)

    @property
    def play(self) -> Play:
        state, obstacle = self.snapshot[PlayState], self.obstacle
        if obstacle and not state.problem and self.phase in PLAYING:
            return Play(state.duty or obstacle.duty, state.action, obstacle.problem, state.waiting)
        return Play(state.duty, state.action, state.problem, state.waiting)

    def status(self, holds: tuple[HoldStatus, ...]) -> AccountStatus:
        return AccountStatus(
            account=self.label,
            server=self.config.server,
            state=self.state,
            reason=self.reason,
            generation=self.snapshot.generation,
            character=CharacterStatus(self.name, self.guid, self.level) if self.guid else None,
            fellowship=self.fellowship.name if self.fellowship else None,
            wanted=self.wanted,
            as_wanted=self.as_wanted,
            cause=self.cause,
            tags=self.config.tags,
            holds=holds,
            play=self.play,
        )
