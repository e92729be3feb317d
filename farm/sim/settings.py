"""What a server's operator can configure."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A server's settings, with ACE's defaults. Delays stand in for hashing, queries and animations."""

    name: str = "Practice"
    max_sessions: int = 128
    max_sessions_per_address: int | None = None
    unlimited_addresses: frozenset[str] = frozenset()
    """Exempt from `max_sessions_per_address`."""
    world_open: bool = True
    auto_create: bool = True
    """Whether a login to an unknown account creates it."""
    boots_in_use: bool = True
    """Whether a second login to an account ends the first session too."""

    character_slots: int = 11
    olthoi_allowed: bool = True
    taboo_words: frozenset[str] = frozenset()
    """In lower case. No character's name may contain one as a word."""
    creature_names: frozenset[str] = frozenset()
    """In lower case. No character may have one as its name."""
    even_split_level: int = 50
    group_size: int = 9
    """New characters stand together in groups of this size, in order of creation, and see no other group."""
    one_spot: bool = False
    """Whether new characters all start on exactly one spot instead, as on ACE."""
    new_characters_recall: bool = False
    """Whether a created character can recall at once. On ACE it must leave the Training Academy first."""
    academy: bool = False
    """Whether a created character starts in the Training Academy, as on ACE, and not in Holtburg."""
    needs_components: bool = True
    """Whether a spell needs a focus, a scarab and tapers."""
    version: str = ""
    """What `@aceversion` reports. Without one, the command is disabled."""

    password_check_seconds: float = 0.02
    """From ConnectRequest until a ConnectResponse counts."""
    database_seconds: float = 0.01
    """For each query: loading or saving a character, or looking up a name."""
    session_timeout_seconds: float = 60.0
    termination_seconds: float = 2.0
    """How long a session that has ended keeps its slot and its account."""
    logoff_seconds: float = 6.0
    """Until a logoff is confirmed. The character leaves the world a second earlier."""
    stuck_logoff_seconds: float = 900.0
    """Until a character whose logoff is stuck is forced out."""
    recall_seconds: float = 5.0
    marketplace_seconds: float = 14.0
    """The recall to the marketplace takes longer than the other four."""
    gesture_scale: float = 1.0
    """Multiplies the lengths of casts, changes of mode, and uses of kits, potions and scrolls."""
    death_seconds: float = 6.0
    """From a death to the teleport."""
    portal_seconds: float = 300.0
    """A character that stays in portal space for longer is logged off."""
    deletion_seconds: float = 3600.0
    """How long a deleted character can be restored."""


DEFAULT_SETTINGS = Settings()
