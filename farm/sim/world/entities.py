"""Accounts, characters, sessions, players, things, items and fellowships, which all refer to each other."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Literal, NamedTuple

from farm.model.spells import Spell
from farm.sim.net.connection import ServerConnection
from farm.sim.timers import Timer
from farm.sim.world import enchantments, skills
from farm.sim.world.catalogue import HANDS, Kind
from farm.sim.world.enchantments import Layers
from farm.sim.world.fixtures import Fixture, Portal
from farm.sim.world.sheets import (
    DEFAULT_BUILD,
    NEW_CHARACTER_WORDS,
    NEW_SHEET,
    NOT_A_PLAYER_KILLER,
    PLAYER_KILLER,
    Vitals,
)
from farm.wire.fellowship import FellowshipLock
from farm.wire.magic import CombatMode
from farm.wire.message import ServerMessage
from farm.wire.movement import PEACE_STANCE, AutonomousPosition, MoveToState
from farm.wire.object_parts import Description, Physics
from farm.wire.option_table import OptionWords
from farm.wire.player import PlayerDescription
from farm.wire.position import Position

CREATURE = 0x10
"""An item type."""
Tie = Literal["primary", "secondary", "last"]
"""The last is the portal that the character has most recently gone through."""
_DEFAULT_VITALS = Vitals.of(DEFAULT_BUILD)


class House(NamedTuple):
    """A dwelling. Only a `mansion` that is `open` admits its owner's followers."""

    position: Position
    mansion: bool = False
    open: bool = True


@dataclass(kw_only=True, eq=False)
class Account:
    """An account. Times are Unix times."""

    login: str
    password: str = field(repr=False)
    staff: bool = False
    """A sentinel or above: a closed world admits it, and its characters' names begin with `+`."""
    characters: list["Character"] = field(default_factory=list)
    """The one played last comes first."""
    banned_until: float = 0.0
    ban_reason: str = ""
    connected: bool = False
    """Whether a session holds the account. One that is terminating still does."""


@dataclass(kw_only=True, eq=False)
class Character:
    """A character, online or not."""

    account: Account = field(repr=False)
    guid: int
    name: str
    level: int = 1
    options: OptionWords = NEW_CHARACTER_WORDS
    ui_layout: bytes | None = field(default=None, repr=False)
    sheet: PlayerDescription = field(default=NEW_SHEET, repr=False)
    vitals: Vitals = _DEFAULT_VITALS
    max_vitals: Vitals = _DEFAULT_VITALS
    regenerates: bool = False
    """Whether its vitals return by themselves, as everybody's do on ACE."""
    xp: int = 0
    spent_xp: int = 0
    clock: float = 0.0
    """The seconds by which its enchantments and those of its items have run down. It stands still offline."""
    deaths: int = 0
    position: Position
    spoiled_facings: int = 0
    """How often it was turned towards something on its own spot. The count outlasts a mended facing."""
    lifestone: Position | None = None
    house: House | None = None
    recalls: bool = True
    ties: dict[Tie, Portal] = field(default_factory=dict, repr=False)
    tied_lifestone: Position | None = None
    items: dict[int, "Item"] = field(default_factory=dict, repr=False)
    """All that it carries and wears, by guid."""
    item_slots: int = 102
    """Those of its main pack."""
    vanished: list["Item"] = field(default_factory=list, repr=False)
    """What it has put away with every pack full. That is on its body again at the next entry."""
    squelched: set[int] = field(default_factory=set, repr=False)
    """Chat types."""
    gag_seconds: float = 0.0
    """What was left of a gag when it began, or when the character last left the world."""
    friends: list["Character"] = field(default_factory=list, repr=False)
    friend_of: list["Character"] = field(default_factory=list, repr=False)

    patron: "Character | None" = field(default=None, repr=False)
    vassals: list["Character"] = field(default_factory=list, repr=False)
    monarch: "Character | None" = field(default=None, repr=False)
    """A monarch is its own."""
    rank: int = 0
    followers: int = 0
    passes_up_xp: bool = False
    allegiance_room: int = 0
    """That of the allegiance which it leads or once led, like `hometown`."""
    hometown: Position | None = None

    stuck_in_portal_space: bool = False
    stuck_logging_off: bool = False
    olthoi: bool = False
    logins: int = 0
    delete_at: float | None = None
    """The Unix time until which a deleted character can be restored."""
    player: "Player | None" = field(default=None, repr=False)

    @property
    def shown_name(self) -> str:
        return "+" + self.name if self.account.staff else self.name

    @property
    def online(self) -> bool:
        return self.player is not None

    @property
    def in_portal_space(self) -> bool:
        return self.player is not None and self.player.in_portal_space

    @property
    def fellowship(self) -> "Fellowship | None":
        return self.player.fellowship if self.player else None

    @property
    def unspent_xp(self) -> int:
        return max(self.xp - self.spent_xp, 0)

    @property
    def killer_status(self) -> int:
        """0 for a character that is no player killer, 4 for one that is, and 0x40 for PK Lite."""
        return skills.int_property(self.sheet, PLAYER_KILLER) & ~NOT_A_PLAYER_KILLER

    @property
    def enchantments(self) -> Layers:
        """Its layers without vitae, as the wire has them: the seconds left are `duration` plus `start`."""
        return tuple(enchantments.as_sent(each, self.clock) for each in enchantments.of(self.sheet))

    def skill(self, name: str) -> int:
        """The present value of a skill such as "life_magic"."""
        return skills.current_skill(self.sheet, skills.skill_named(name))

    def missing(self, vital: str) -> int:
        """The points that "health", "stamina" or "mana" is below its maximum."""
        points: int = getattr(self.max_vitals, vital) - getattr(self.vitals, vital)
        return max(points, 0)

    def send(self, *messages: ServerMessage) -> None:
        """Send messages to the character, if it is online."""
        if self.player:
            self.player.send(*messages)


class Session(ServerConnection):
    """A connection, and what the game keeps for as long as it lasts."""

    account: Account | None = None
    roster: tuple[Character, ...] = ()
    player: "Player | None" = None

    @property
    def recipient(self) -> int:
        return self.player.guid if self.player else 0


class StampKind(Enum):
    """The 16-bit counters of an object's body."""

    POSITION = auto()
    MOVEMENT = auto()
    STATE = auto()
    VECTOR = auto()
    TELEPORT = auto()
    SERVER_CONTROL = auto()
    FORCE_POSITION = auto()
    APPEARANCE = auto()


@dataclass(eq=False, kw_only=True)
class Stamped:
    """An object in the world, whose updates are numbered and go to those who know of it."""

    watchers: list["Player"] = field(default_factory=list, repr=False)
    _counters: Counter[object] = field(default_factory=Counter, repr=False)

    def stamp(self, kind: StampKind) -> int:
        return self._counters[kind] & 0xFFFF

    def next_stamp(self, kind: StampKind) -> int:
        return self.count(kind) & 0xFFFF

    def property_stamp(self, kind: type[ServerMessage], key: int) -> int:
        """The next stamp of a property. These have 8 bits and begin at 0."""
        return self.count((kind, key)) - 1 & 0xFF

    def count(self, what: object) -> int:
        """The next number for `what`, from 1. A player's stamps and contexts start again with every stay."""
        self._counters[what] += 1
        return self._counters[what]


@dataclass(eq=False)
class Thing(Stamped):
    """An object that is not a player. Only a monster moves, and only a fixture or a corpse can be used."""

    guid: int
    description: Description
    position: Position
    physics: Physics = field(repr=False)
    fixture: Fixture | None = None
    open: bool = False
    """Whether it is a door that has begun to open and not yet begun to close."""
    busy_until: float = -math.inf
    """The end of a door's animation or of an NPC's script. Until then a use does nothing."""
    closing: Timer | None = field(default=None, repr=False)
    """What shuts a door, or ends a corpse."""
    stance: int = field(default=PEACE_STANCE, repr=False)
    bundle: list["Item"] = field(default_factory=list, repr=False)
    """If it is an item on the ground: that item, and then what the item holds."""
    wares: dict[int, "Item"] = field(default_factory=dict, repr=False)
    """If it is a vendor: one of each thing that it never runs out of, by guid."""
    second_hand: dict[int, "Item"] = field(default_factory=dict, repr=False)
    """If it is a vendor: what players have lately sold to it, by guid."""

    instance = 0

    @property
    def name(self) -> str:
        return self.description.name

    @property
    def viewpoint(self) -> Position:
        return self.position

    def broadcast(self, message: ServerMessage) -> None:
        """Send to those who know of it."""
        for each in self.watchers:
            each.send(message)


@dataclass(eq=False)
class Item(Stamped):
    """An item. Its description says where it is, how many it is and how many uses it has left."""

    guid: int
    kind: Kind = field(repr=False)
    description: Description
    enchantments: Layers = ()
    """They run by the clock of its owner."""
    rotting: Timer | None = field(default=None, repr=False)
    """The end of a vendor's offer of it."""

    @property
    def name(self) -> str:
        return self.description.name

    @property
    def class_id(self) -> int:
        return self.description.class_id

    @property
    def amount(self) -> int:
        return self.description.stack or 1

    @property
    def burden(self) -> int:
        return self.description.burden or 0

    @property
    def counted_name(self) -> str:
        """The name, in the plural for several."""
        if self.amount == 1:
            return self.name
        return self.description.plural_name or self.name + ("es" if self.name.endswith("s") else "s")

    @property
    def in_hand(self) -> bool:
        """Others know of an item only while it is."""
        return bool((self.description.location or 0) & HANDS)


class Target(NamedTuple):
    """What a spell is aimed at: somebody, something, or an item of somebody's."""

    subject: "Visible"
    item: Item | None = None

    @property
    def guid(self) -> int:
        return (self.item or self.subject).guid

    @property
    def name(self) -> str:
        return (self.item or self.subject).name


@dataclass(eq=False)
class Cast:
    """A spell that has not yet been released. Its outcome and cost are drawn once the caster has turned."""

    spell: Spell
    target: Target
    works: bool = False
    mana: int | None = None


@dataclass(eq=False)
class Attack:
    """An attack with a weapon. `power` is the accuracy of a missile."""

    target: "Visible"
    mode: CombatMode
    power: float
    next_power: float
    swings: int = 0
    swinging: bool = False
    charged: bool = False
    """Whether an unseen copy of the body has run to the target."""
    cancelled: bool = False
    over: bool = False


@dataclass(eq=False)
class Flight:
    """A body in the air after a jump, as the server flies it. Others see only what the client reports."""

    place: Position
    velocity: tuple[float, float, float]
    """Metres a second east, north and up."""
    began_at: float


class Approach(NamedTuple):
    """A walk that the server waits for."""

    target: "Visible"
    radius: float
    ends_at: float
    on_end: Callable[[bool], None]


class Question(NamedTuple):
    """An open confirmation. `on_answer` gets None if the time runs out."""

    context: int
    on_answer: Callable[[bool | None], None]


@dataclass(eq=False)
class Player(Stamped):
    """One stay of a character in the world. It can outlast its session."""

    character: Character
    session: Session = field(repr=False)
    in_portal_space: bool = True
    has_arrived: bool = False
    """Whether it has sent LoginComplete at least once."""
    portal_limit: Timer | None = field(default=None, repr=False)
    logging_off: bool = False
    recalling: bool = False
    suicidal: bool = False
    dying: bool = False

    mode: CombatMode = CombatMode.PEACE
    asked_mode: CombatMode = CombatMode.PEACE
    """The latest that the client has asked for, granted or not."""
    stance_ready_at: float = -math.inf
    cast: Cast | None = field(default=None, repr=False)
    occupied: bool = False
    """Whether it is recoiling from a cast, using an item or picking one up."""
    after_pick_up: list[Callable[[], None]] | None = field(default=None, repr=False)
    """While it straightens up from a pick-up: the move that waits for that, if any."""
    attack: Attack | None = field(default=None, repr=False)
    """The latest, which may be over."""
    refilled_at: float = -math.inf
    """When its power bar is full again."""
    selected: "Visible | None" = field(default=None, repr=False)
    health_report: Timer | None = field(default=None, repr=False)
    attacker: int = 0
    """The guid of the monster that struck at it last."""
    protected_until: float = -math.inf
    last_opened: int = 0
    """The guid of a corpse."""
    beating: bool = False
    regained: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0], repr=False)
    """The fractions of a point that regeneration has left over, for each vital."""

    known: dict["Visible", Timer | None] = field(default_factory=dict, repr=False)
    """The objects that it has been told of. One that is out of view has the timer that forgets it."""
    body_cell: int | None = None
    """The cell that the server has the body in, if that is not the one that the position names."""
    blind_until: float = -math.inf
    report: AutonomousPosition | MoveToState | None = field(default=None, repr=False)
    """The one that the next tick takes."""
    keys: MoveToState | None = field(default=None, repr=False)
    """The latest. Its commands are still in force."""
    last_contact: Position | None = field(default=None, repr=False)
    """Where it last claimed to be on the ground."""
    reports_aloft: int = 0
    """How many reports in a row were well above the ground."""
    flight: Flight | None = field(default=None, repr=False)
    relays_every_position: bool = False
    """Whether the latest report was an AutonomousPosition."""
    relayed_at: float = -math.inf
    came_by_portal: bool = False
    """Whether its latest teleport was a portal's."""
    portal_at: float = -math.inf
    """When it last entered a portal, or arrived from one."""
    too_soon_at: float = -math.inf
    """When a portal last told it that it came too soon."""
    approach: Approach | None = field(default=None, repr=False)

    away: bool = False
    away_text: str = ""
    gag: Timer | None = field(default=None, repr=False)
    commands_free_at: dict[str, float] = field(default_factory=dict, repr=False)

    fellowship: "Fellowship | None" = field(default=None, repr=False)
    panel_open: bool = False
    questions: dict[int, Question] = field(default_factory=dict)

    @property
    def guid(self) -> int:
        return self.character.guid

    @property
    def name(self) -> str:
        return self.character.shown_name

    @property
    def online(self) -> bool:
        return self.character.player is self

    @property
    def busy(self) -> bool:
        return self.logging_off or self.recalling or self.dying or self.occupied or self.cast is not None

    @property
    def position(self) -> Position:
        return self.character.position

    @property
    def viewpoint(self) -> Position:
        """The place that decides what it sees and who sees it."""
        return self.position if self.body_cell is None else replace(self.position, cell=self.body_cell)

    @property
    def instance(self) -> int:
        return self.character.logins & 0xFFFF

    def send(self, *messages: ServerMessage) -> None:
        self.session.send(*messages)

    def broadcast(self, message: ServerMessage) -> None:
        """Send to the player and to those who know of it, however far away."""
        for each in (self, *self.watchers):
            each.send(message)


Visible = Player | Thing


@dataclass(kw_only=True, eq=False)
class Fellowship:
    """A fellowship. `share_xp` and `even_split` are as last computed, so they can be stale, as on ACE."""

    name: str
    leader: Character
    seats: dict[int, Player] = field(repr=False)
    wants_share_xp: bool
    share_xp: bool
    share_loot: bool
    even_split: bool = False
    open: bool = False
    locked: bool = False
    departed: dict[int, int] = field(default_factory=dict)
    locks: dict[str, FellowshipLock] = field(default_factory=dict)

    @property
    def members(self) -> list[Character]:
        """The members in order of joining, ghosts included."""
        return [player.character for player in self.seats.values()]

    @property
    def ghosts(self) -> list[Character]:
        """Those who hold a seat although they have gone to another fellowship, or to none."""
        return [member for member in self.members if member.fellowship is not self]
