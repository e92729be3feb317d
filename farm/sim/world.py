"""Who and what is in the world, as plain objects that tests can prepare and read."""

import math
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Literal, NamedTuple

from farm.sim.characters import Account, Character, xp_for_level
from farm.sim.geography import starting_place
from farm.sim.settings import DEFAULT_SETTINGS
from farm.sim.sheets import PLAYED_SHEET, PLAYED_UI_LAYOUT
from farm.sim.timers import Timer
from farm.wire.fellowship import FellowshipLock
from farm.wire.message import ServerMessage
from farm.wire.movement import AutonomousPosition, MoveToState
from farm.wire.object_parts import Description
from farm.wire.position import Position

if TYPE_CHECKING:
    from farm.sim.session import Session

FIRST_GUID = 0x50000001
FIRST_OBJECT_GUID = 0x80001000
LOG_LENGTH = 10_000
CREATURE = 0x10
"""An item type."""

SpeechKind = Literal["say", "emote", "tell", "channel", "room"]


class Said(NamedTuple):
    """A line that the server passed on. `to` names the recipient, the channel or the room."""

    time: float
    speaker: str
    kind: SpeechKind
    text: str
    to: str


class CommandRun(NamedTuple):
    """An `@` command that arrived, whatever came of it. Those of `passwd` have no arguments here."""

    time: float
    sender: str
    name: str
    arguments: tuple[str, ...]


@dataclass(eq=False)
class Thing:
    """An object that is not a player. It neither moves nor acts."""

    guid: int
    description: Description
    position: Position
    watchers: list["Player"] = field(default_factory=list, repr=False)


class Stamp(Enum):
    """The 16-bit counters of a player's body."""

    POSITION = auto()
    MOVEMENT = auto()
    STATE = auto()
    TELEPORT = auto()
    SERVER_CONTROL = auto()
    FORCE_POSITION = auto()
    APPEARANCE = auto()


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
class Player:
    """One stay of a character in the world. It can outlast its session."""

    character: Character
    session: "Session" = field(repr=False)
    in_portal_space: bool = True
    has_arrived: bool = False
    """Whether it has sent LoginComplete at least once."""
    portal_limit: Timer | None = field(default=None, repr=False)
    logging_off: bool = False
    recalling: bool = False
    suicidal: bool = False
    dying: bool = False

    known: dict["Visible", Timer | None] = field(default_factory=dict, repr=False)
    """The objects that it has been told of. One that is out of view has the timer that forgets it."""
    watchers: list["Player"] = field(default_factory=list, repr=False)
    """Those who know of it."""
    blind_until: float = -math.inf
    report: AutonomousPosition | MoveToState | None = field(default=None, repr=False)
    """The one that the next tick takes."""
    ground_height: float = 0.0
    relayed_at: float = -math.inf
    approach: Approach | None = field(default=None, repr=False)

    away: bool = False
    away_text: str = ""
    gag: Timer | None = field(default=None, repr=False)
    commands_free_at: dict[str, float] = field(default_factory=dict, repr=False)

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
        return self.logging_off or self.recalling or self.dying

    @property
    def position(self) -> Position:
        return self.character.position

    @property
    def instance(self) -> int:
        return self.character.logins & 0xFFFF

    def send(self, *messages: ServerMessage) -> None:
        self.session.send(*messages)

    def broadcast(self, message: ServerMessage) -> None:
        """Send to the player and to those who know of it, however far away."""
        for each in (self, *self.watchers):
            each.send(message)

    def stamp(self, kind: Stamp) -> int:
        return self._counters[kind] & 0xFFFF

    def next_stamp(self, kind: Stamp) -> int:
        return self.count(kind) & 0xFFFF

    def property_stamp(self, kind: type[ServerMessage], key: int) -> int:
        """The next one. These have 8 bits and begin at 0."""
        return self.count((kind, key)) - 1 & 0xFF

    def count(self, what: object) -> int:
        """1, 2, 3 and so on, for each `what`: the stamps and contexts that start again with every stay."""
        self._counters[what] += 1
        return self._counters[what]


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
        self.things: dict[int, Thing] = {}
        self.chat_log: deque[Said] = deque(maxlen=LOG_LENGTH)
        self.command_log: deque[CommandRun] = deque(maxlen=LOG_LENGTH)
        self.group_size = DEFAULT_SETTINGS.group_size
        """For the characters that are added from now on. A server sets it from its settings."""
        self.next_guid = FIRST_GUID
        self.next_object_guid = FIRST_OBJECT_GUID
        self.characters_added = 0
        """Decides where the next one stands."""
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
        place = starting_place(self.characters_added, self.group_size)
        self.characters_added += 1
        character = self.characters[guid] = Character(
            account=account,
            guid=guid,
            name=name,
            level=level,
            xp=xp_for_level(level),
            position=place,
            lifestone=place,
        )
        if played:
            character.sheet, character.ui_layout, character.logins = PLAYED_SHEET, PLAYED_UI_LAYOUT, 1
        account.characters.append(character)
        self._by_name.setdefault(name.lower(), []).append(character)
        return character

    def remove_character(self, character: Character) -> None:
        del self.characters[character.guid]
        character.account.characters.remove(character)
        self._by_name[character.name.lower()].remove(character)
        for other in character.friend_of:
            other.friends.remove(character)
        for friend in character.friends:
            friend.friend_of.remove(character)

    def take_object_guid(self) -> int:
        self.next_object_guid += 1
        return self.next_object_guid - 1

    def find(self, name: str) -> Character | None:
        """The character that a player means by a name, which may have a staff member's `+`."""
        spellings = (name, name.removeprefix("+"))
        return next((self.character(each) for each in spellings if self.is_name_taken(each)), None)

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
        self.things.clear()
        self.live_sessions = 0
