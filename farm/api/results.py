"""How a verb went."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Generic, Literal, Self, TypeVar, cast, get_args

from farm.api.errors import FarmError
from farm.model.plain import read_json
from farm.model.views import (
    ActiveSpell,
    Attribute,
    BuffRound,
    KnownSpell,
    ListedCharacter,
    Member,
    MissingBuff,
    Nearby,
    Place,
    Possession,
    Raise,
    Skill,
    Vitals,
)

T = TypeVar("T")


class _FromData(Generic[T]):
    """A field of `Result` that reads the key of its name in `data`, as a `T`."""

    __orig_class__: type

    def __init__(self, default: T) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._key = name

    def __get__(self, result: "Result | None", owner: type) -> T:
        if result is None or self._key not in result.data:
            return self._default
        return cast("T", read_json(get_args(self.__orig_class__)[0], result.data[self._key]))


@dataclass(frozen=True, kw_only=True)
class Result:
    """The outcome for one account, or for a fellowship if `account` is None. It is true if `ok`."""

    account: str | None
    ok: bool
    detail: str
    """What the server confirmed, or why it failed, in words."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """The other fields of the command's `--json`, such as the `lines` of `cmd`."""

    # The same, typed. Each is empty or None after a failure, and for a verb that does not give it.
    lines = _FromData[tuple[str, ...]](())
    """From `cmd`: what the server answered."""
    place = _FromData[Place | None](None)
    """From `recall`, `look`, and a `use` that teleports."""
    vitals = _FromData[Vitals | None](None)
    """From `look`, as are the next four."""
    level = _FromData[int | None](None)
    xp = _FromData[int | None](None)
    deaths = _FromData[int | None](None)
    nearby = _FromData[tuple[Nearby, ...]](())
    result = _FromData[str | None](None)
    """From `cast`, and `use` of a carried item, even after a failure: a code such as "fizzled"."""
    points = _FromData[int | None](None)
    """From the same: how many were restored or dealt."""
    spells = _FromData[tuple[KnownSpell, ...]](())
    """From `spells`."""
    supplies = _FromData[Mapping[str, int]](MappingProxyType({}))
    """From `spells`: how many the character has of each component that it has at all."""
    attributes = _FromData[tuple[Attribute, ...]](())
    """From `skills`, as is the next."""
    skills = _FromData[tuple[Skill, ...]](())
    active = _FromData[tuple[ActiveSpell, ...]](())
    """From `buffs`, as are the next two."""
    missing = _FromData[tuple[MissingBuff, ...]](())
    rounds = _FromData[tuple[BuffRound, ...]](())
    round = _FromData[BuffRound | None](None)
    """From `buff`."""
    characters = _FromData[tuple[ListedCharacter, ...]](())
    """From `list_characters`."""
    guid = _FromData[int | None](None)
    """From `create_character`, `delete_character` and `restore_character`."""
    options = _FromData[Mapping[str, Literal["sent", "already so", "waits for a flush"]]](
        MappingProxyType({})
    )
    """From `set_options`: what became of each option."""
    raised = _FromData[tuple[Raise, ...]](())
    """From `spend`, as is the next, even if it fails half-way."""
    unspent_xp = _FromData[int | None](None)
    items = _FromData[tuple[Possession, ...]](())
    """From `list_items`, as are the next three."""
    burden = _FromData[int | None](None)
    capacity = _FromData[int | None](None)
    free_slots = _FromData[int | None](None)
    count = _FromData[int | None](None)
    """From `buy`, `sell`, `give` and `drop`: how many are known to have moved, even if it fails half-way."""
    coins = _FromData[int | None](None)
    """From `list_items`: all that the character has. From `buy` and `sell`: the price."""
    subject = _FromData[Member | None](None)
    """From `allegiance_info`, as are the next three."""
    monarch = _FromData[Member | None](None)
    patron = _FromData[Member | None](None)
    vassals = _FromData[tuple[Member, ...]](())

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.detail if self.account is None else f"{self.account}: {self.detail}"

    def check(self) -> Self:
        """Raise `FarmError` if it failed."""
        if not self.ok:
            raise FarmError(str(self))
        return self


class Results(tuple[Result, ...]):
    """One `Result` for each account of a group, in the target's order. It is true if all are."""

    __slots__ = ()

    @property
    def ok(self) -> bool:
        return not self.failed

    @property
    def failed(self) -> tuple[Result, ...]:
        return tuple(result for result in self if not result.ok)

    def __bool__(self) -> bool:
        return self.ok

    def check(self) -> Self:
        """Raise `FarmError`, with a line for each failure, if there is any."""
        if self.failed:
            raise FarmError("\n".join(map(str, self.failed)))
        return self
