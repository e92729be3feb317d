"""Accounts and their characters: what the server keeps across a restart."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from farm.sim.sheets import DEFAULT_BUILD, NEW_CHARACTER_WORDS, NEW_SHEET
from farm.wire.creation import CreateRequest
from farm.wire.message import ServerMessage
from farm.wire.option_table import OptionWords
from farm.wire.player import PlayerDescription
from farm.wire.position import Position

if TYPE_CHECKING:
    from farm.sim.world import Fellowship, Player

MAX_LEVEL = 275


def xp_for_level(level: int) -> int:
    """A stand-in for the table in the game's data files."""
    return 1000 * (level - 1) ** 3


class House(NamedTuple):
    """A dwelling. Only a `mansion` that is `open` admits its owner's followers."""

    position: Position
    mansion: bool = False
    open: bool = True


class Vitals(NamedTuple):
    """Health, stamina and mana."""

    health: int
    stamina: int
    mana: int

    @classmethod
    def of(cls, build: CreateRequest) -> "Vitals":
        """The maximums of a new character."""
        _, endurance, _, _, _, willpower = build.attributes
        return cls((endurance + 1) // 2, endurance, willpower)


_DEFAULT_VITALS = Vitals.of(DEFAULT_BUILD)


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
    xp: int = 0
    deaths: int = 0
    position: Position
    lifestone: Position | None = None
    house: House | None = None
    recalls: bool = True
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

    def send(self, *messages: ServerMessage) -> None:
        """If it is online."""
        if self.player:
            self.player.send(*messages)
