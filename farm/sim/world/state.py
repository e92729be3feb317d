"""The server's state: the world, which tests prepare and read, and the sessions of one run."""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Literal, NamedTuple

from farm.sim.net.outbound import Address, Outgoing
from farm.sim.settings import DEFAULT_SETTINGS, Settings
from farm.sim.timers import Timers
from farm.sim.world import builds, catalogue, possessions
from farm.sim.world.builds import BuildName
from farm.sim.world.creatures import Camp, Corpse, Monster, TargetKind, kind_of
from farm.sim.world.entities import Account, Character, Fellowship, Item, Player, Session, Thing, Visible
from farm.sim.world.fixtures import Fixture
from farm.sim.world.geography import Landblock, starting_place
from farm.sim.world.sheets import PLAYED_SHEET, PLAYED_UI_LAYOUT, xp_for_level
from farm.sim.world.terrain import Terrain

FIRST_GUID = 0x50000001
FIRST_OBJECT_GUID = 0x80001000
LOG_LENGTH = 10_000

SpeechKind = Literal["say", "emote", "tell", "channel", "room"]
CastOutcome = Literal[
    "cast",
    "fizzled",
    "interrupted",
    "player_killer",
    "wrong_mode",
    "in_the_air",
    "busy",
    "unknown",
    "no_target",
    "components",
    "wrong_target",
    "out_of_range",
    "no_mana",
]
Deed = Literal["bought", "sold", "gave", "dropped", "picked_up", "vanished", "lost", "destroyed"]
"""The last two are what a death does to items, which go onto the corpse, and to coins."""
Style = Literal["melee", "missile", "spell"]
AttackOutcome = Literal[
    "begun",
    "ignored",
    "wrong_mode",
    "busy",
    "in_the_air",
    "no_ammunition",
    "forbidden",
    "no_target",
    "out_of_range",
    "hit",
    "evaded",
    "resisted",
    "blocked",
    "harmless",
]
"""A request has one of the first eight, and each blow or shot one of the others."""
CorpseOutcome = Literal["opened", "refused", "in_use"]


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


class CastRun(NamedTuple):
    """A request to cast, and how it ended. A portal can still refuse a spell that was `cast`."""

    time: float
    caster: str
    spell: int
    target: str
    outcome: CastOutcome


class ItemMoved(NamedTuple):
    """An item that a character has gained or lost. `other` names the vendor or the receiver."""

    time: float
    character: str
    deed: Deed
    item: str
    amount: int
    guid: int
    other: str
    coins: int
    """The price."""


class AttackRun(NamedTuple):
    """A player's request to attack or to cast a harmful spell, or one blow. `target` is 0 if unknown."""

    time: float
    attacker: str
    style: Style
    target: int
    name: str
    kind: TargetKind
    outcome: AttackOutcome
    damage: int


class Kill(NamedTuple):
    """A monster's death. `damage` is by attacker, and `killer` did the most of it."""

    time: float
    guid: int
    name: str
    killer: str
    damage: Mapping[str, int]


class CorpseUsed(NamedTuple):
    """An attempt to open a corpse. `victim` is the guid that the dead had."""

    time: float
    character: str
    guid: int
    name: str
    victim: int
    killer: str
    outcome: CorpseOutcome


class World:
    """Accounts, characters, terrain, fixtures and camps, which survive a restart, and who is online now."""

    def __init__(self, settings: Settings = DEFAULT_SETTINGS) -> None:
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
        self.terrain = Terrain()
        self.fixtures: dict[int, Fixture] = {}
        """By guid. A server makes a thing of each when it starts."""
        self.camps: list[Camp] = []
        """A server fills each with monsters when it starts."""
        self.monsters: dict[int, Monster] = {}
        """By guid, like `corpses`. Both are among the things too, and a monster until its corpse comes."""
        self.corpses: dict[int, Corpse] = {}
        self.attack_log: deque[AttackRun] = deque(maxlen=LOG_LENGTH)
        self.kill_log: deque[Kill] = deque(maxlen=LOG_LENGTH)
        self.corpse_log: deque[CorpseUsed] = deque(maxlen=LOG_LENGTH)
        self.chat_log: deque[Said] = deque(maxlen=LOG_LENGTH)
        self.command_log: deque[CommandRun] = deque(maxlen=LOG_LENGTH)
        self.cast_log: deque[CastRun] = deque(maxlen=LOG_LENGTH)
        self.item_log: deque[ItemMoved] = deque(maxlen=LOG_LENGTH)
        self.warnings: deque[str] = deque(maxlen=LOG_LENGTH)
        """What ACE would warn its operator of."""
        self.settings = settings
        """A server replaces these with its own."""
        self.next_guid = FIRST_GUID
        self.next_object_guid = FIRST_OBJECT_GUID
        self.characters_added = 0
        """Decides where the next one stands."""
        self._by_name: dict[str, list[Character]] = {}

    @property
    def fellowships(self) -> list[Fellowship]:
        """The fellowships that somebody online belongs to."""
        return list(dict.fromkeys(each.fellowship for each in self.players.values() if each.fellowship))

    def add_account(self, login: str, password: str, *, staff: bool = False) -> Account:
        if login.lower() in self.accounts:
            raise ValueError(f'there is already an account "{login}"')
        account = self.accounts[login.lower()] = Account(login=login.lower(), password=password, staff=staff)
        return account

    def add_character(  # noqa: PLR0913
        self,
        account: Account,
        name: str,
        *,
        level: int = 1,
        played: bool = False,
        guid: int | None = None,
        build: BuildName | None = None,
        skills: Mapping[str, int] | None = None,
        spells: Iterable[int | str] = (),
        items: Mapping[str, int] | None = None,
        wielded: Iterable[str] = (),
    ) -> Character:
        """Add a character. Only a `played` one has shortcuts, spell bars, components and a UI layout.

        `skills`, `spells`, `items` and `wielded` add to the `build`. A wrong name raises `ValueError`.
        """
        if self.is_name_taken(name):
            raise ValueError(f'there is already a character "{name}"')
        guid = guid or self.next_guid
        if guid in self.characters:
            raise ValueError(f"there is already a character with guid 0x{guid:08X}")
        self.next_guid = max(self.next_guid, guid + 1)
        number = 0 if self.settings.one_spot else self.characters_added
        place = starting_place(number, self.settings.group_size)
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
        if build:
            builds.outfit(character, build, self.take_object_guid)
        for skill, value in (skills or {}).items():
            builds.train(character, skill, value)
        if spells:
            builds.teach(character, map(catalogue.spell_id, spells))
        for item, amount in (items or {}).items():
            possessions.add(character, catalogue.named(item), amount, self.take_object_guid)
        for item in wielded:
            builds.equip(character, item, self.take_object_guid)
        return character

    def remove_character(self, character: Character) -> None:
        del self.characters[character.guid]
        character.account.characters.remove(character)
        self._by_name[character.name.lower()].remove(character)
        for other in character.friend_of:
            other.friends.remove(character)
        for friend in character.friends:
            friend.friend_of.remove(character)

    def add_fixture(self, fixture: Fixture) -> int:
        """Add a fixture for the next server that starts, and return its guid."""
        guid = self.take_object_guid()
        self.fixtures[guid] = fixture
        return guid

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
        """Whether a character has this name. A deleted character's name is free at once."""
        return any(character.delete_at is None for character in self._by_name.get(name.lower(), ()))

    def restart(self) -> None:
        """Forget what a server keeps only in memory."""
        for player in self.players.values():
            player.character.player = None
        for account in self.accounts.values():
            account.connected = False
        self.players.clear()
        self.things.clear()
        self.monsters.clear()
        self.live_sessions = 0


class Slots:
    """Finds a session by any of its keys. Half-open, refused and terminating sessions hold a slot too."""

    def __init__(self) -> None:
        self.by_id: dict[int, Session] = {}
        self.by_address: dict[Address, Session] = {}
        self.by_cookie: dict[int, Session] = {}
        self.by_account: dict[Account, Session] = {}
        self.per_host: Counter[str] = Counter()
        self._freed: list[int] = []

    def __len__(self) -> int:
        return len(self.by_id)

    def take_id(self) -> int:
        """The lowest free id, for a session that is added next."""
        return heapq.heappop(self._freed) if self._freed else len(self)

    def add(self, session: Session) -> None:
        handshake = session.outbound.handshake
        self.by_id[handshake.client_id] = session
        self.by_address[session.address] = session
        self.by_cookie[handshake.cookie] = session
        self.per_host[session.address[0]] += 1

    def assign(self, session: Session, account: Account) -> None:
        session.account = account
        account.connected = True
        self.by_account[account] = session

    def remove(self, session: Session) -> None:
        handshake = session.outbound.handshake
        del self.by_id[handshake.client_id]
        del self.by_address[session.address]
        del self.by_cookie[handshake.cookie]
        self.per_host[session.address[0]] -= 1
        heapq.heappush(self._freed, handshake.client_id)
        if session.account is not None:
            session.account.connected = False
            del self.by_account[session.account]


@dataclass(kw_only=True, eq=False)
class Shard:
    """What every rule works on: one run's state, time and chance. Only its `world` outlives it."""

    world: World
    timers: Timers
    random: Random
    open: bool
    shutdown_at: float = float("inf")
    slots: Slots = field(default_factory=Slots)
    outbox: list[Outgoing] = field(default_factory=list)
    landblocks: defaultdict[Landblock, dict[int, Visible]] = field(default_factory=lambda: defaultdict(dict))
    """The players and things in each, by guid."""

    @property
    def settings(self) -> Settings:
        return self.world.settings

    @property
    def shutting_down(self) -> bool:
        return self.timers.now >= self.shutdown_at

    def is_open_to(self, account: Account) -> bool:
        return self.open or account.staff

    def log_item(self, player: Player, deed: Deed, item: Item, other: str = "", coins: int = 0) -> None:
        name = player.character.name
        self.world.item_log.append(
            ItemMoved(self.timers.now, name, deed, item.name, item.amount, item.guid, other, coins)
        )

    def log_attack(
        self, player: Player, style: Style, target: Visible | None, outcome: AttackOutcome, damage: int = 0
    ) -> None:
        guid, name = (target.guid, target.name) if target else (0, "")
        self.world.attack_log.append(
            AttackRun(
                self.timers.now, player.character.name, style, guid, name, kind_of(target), outcome, damage
            )
        )

    def log_speech(self, speaker: Player, kind: SpeechKind, text: str, to: str = "") -> None:
        self.world.chat_log.append(Said(self.timers.now, speaker.character.name, kind, text, to))
