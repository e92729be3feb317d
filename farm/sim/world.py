"""The game's state, as plain objects that tests can prepare and read."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from farm.sim.sheets import DEFAULT_BUILD, NEW_CHARACTER_WORDS, NEW_SHEET, PLAYED_SHEET, PLAYED_UI_LAYOUT
from farm.wire.creation import CreateRequest
from farm.wire.fellowship import FellowshipLock
from farm.wire.message import ServerMessage
from farm.wire.option_table import OptionWords
from farm.wire.player import PlayerDescription
from farm.wire.position import Position

if TYPE_CHECKING:
    from farm.sim.session import Session

FIRST_GUID = 0x50000001
MAX_LEVEL = 275
START = Position(cell=0xA9B40019, origin=(84.0, 7.1, 94.005))
"""Holtburg."""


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
    position: Position = START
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


class Question(NamedTuple):
    """An open confirmation. `on_answer` gets None if the time runs out."""

    context: int
    on_answer: Callable[[bool | None], None]


@dataclass(eq=False)
class Player:
    """One stay of a character in the world. It can outlast its session."""

    character: Character
    session: "Session" = field(repr=False)
    in_portal_space: bool = True
    has_arrived: bool = False
    """Whether it has sent LoginComplete at least once."""
    logging_off: bool = False
    fellowship: "Fellowship | None" = field(default=None, repr=False)
    panel_open: bool = False
    questions: dict[int, Question] = field(default_factory=dict)
    _counters: Counter[object] = field(default_factory=Counter, repr=False)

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
        return self.logging_off

    def send(self, *messages: ServerMessage) -> None:
        self.session.send(*messages)

    def count(self, what: object) -> int:
        """1, 2, 3 and so on, for each `what`: the stamps and contexts that start again with every stay."""
        self._counters[what] += 1
        return self._counters[what]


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
        """In order of joining, ghosts included."""
        return [player.character for player in self.seats.values()]

    @property
    def ghosts(self) -> list[Character]:
        """Those who hold a seat although they have gone to another fellowship, or to none."""
        return [member for member in self.members if member.fellowship is not self]


class World:
    """Accounts and characters, which survive a restart, and who is online now."""

    def __init__(self) -> None:
        self.accounts: dict[str, Account] = {}
        """By login, in lower case."""
        self.characters: dict[int, Character] = {}
        self.players: dict[int, Player] = {}
        """Who is online, by guid."""
        self.live_sessions = 0
        """The slots that are taken, by half-open, refused and terminating sessions too."""
        self.login_attempts: Counter[str] = Counter()
        """The LoginRequests that arrived, by login in lower case, whatever came of them."""
        self.next_guid = FIRST_GUID
        self._by_name: dict[str, list[Character]] = {}

    @property
    def fellowships(self) -> list[Fellowship]:
        """Those that somebody online belongs to."""
        return list(dict.fromkeys(each.fellowship for each in self.players.values() if each.fellowship))

    def add_account(self, login: str, password: str, *, staff: bool = False) -> Account:
        if login.lower() in self.accounts:
            raise ValueError(f'there is already an account "{login}"')
        account = self.accounts[login.lower()] = Account(login=login.lower(), password=password, staff=staff)
        return account

    def add_character(
        self, account: Account, name: str, *, level: int = 1, played: bool = False, guid: int | None = None
    ) -> Character:
        """A `played` character has shortcuts, spell bars, components and a UI layout; a new one has none."""
        if self.is_name_taken(name):
            raise ValueError(f'there is already a character "{name}"')
        guid = guid or self.next_guid
        if guid in self.characters:
            raise ValueError(f"there is already a character with guid 0x{guid:08X}")
        self.next_guid = max(self.next_guid, guid + 1)
        character = self.characters[guid] = Character(account=account, guid=guid, name=name, level=level)
        if played:
            character.sheet, character.ui_layout, character.logins = PLAYED_SHEET, PLAYED_UI_LAYOUT, 1
        account.characters.append(character)
        self._by_name.setdefault(name.lower(), []).append(character)
        return character

    def remove_character(self, character: Character) -> None:
        del self.characters[character.guid]
        character.account.characters.remove(character)
        self._by_name[character.name.lower()].remove(character)

    def character(self, name: str) -> Character:
        """The character with this name, in any case, that is not being deleted. Raises `KeyError`."""
        for character in self._by_name.get(name.lower(), ()):
            if character.delete_at is None:
                return character
        raise KeyError(name)

    def is_name_taken(self, name: str) -> bool:
        """A deleted character's name is free at once."""
        return any(character.delete_at is None for character in self._by_name.get(name.lower(), ()))

    def restart(self) -> None:
        """Forget what a server keeps only in memory."""
        for player in self.players.values():
            player.character.player = None
        for account in self.accounts.values():
            account.connected = False
        self.players.clear()
        self.live_sessions = 0
