"""Declares the key `hunt`."""

from typing import Annotated

from pydantic import AfterValidator, Field

from farm.config.tables import Table
from farm.config.values import GameName, Leader, LootName, RouteName, written_as
from farm.model.names import name_key

_MOST_NAMES = 500
_LEAST_RADIUS, _MOST_RADIUS = 5, 60


def _radius(metres: float) -> float:
    if not _LEAST_RADIUS <= metres <= _MOST_RADIUS:
        raise ValueError(f"must be from {_LEAST_RADIUS} to {_MOST_RADIUS} metres")
    return metres


def _no_pattern(name: str) -> str:
    # In `spare`, a pattern that matched nothing would get the very creature killed.
    if any(sign in name for sign in "*?|"):
        raise ValueError('is no pattern; give a name, or whole words of one, such as "Drudge"')
    return name


_NAMES = written_as(
    Annotated[list[Annotated[GameName, AfterValidator(_no_pattern)]], Field(max_length=_MOST_NAMES)], tuple
)


class HuntTable(Table, frozen=True):
    """Says where and what a character hunts, and what it picks up."""

    route: Annotated[RouteName, "A saved route to hunt along. A follower runs it only after a death."] = None
    radius: Annotated[
        float, AfterValidator(_radius), "The metres by which the character may leave its spot or its way."
    ] = 30
    only: Annotated[
        tuple[str, ...], _NAMES, "The monsters to hunt: names, or whole words of names. Empty means all."
    ] = ()
    spare: Annotated[tuple[str, ...], _NAMES, "The monsters never to attack, named as in `only`."] = ()
    loot: Annotated[LootName, 'A loot profile\'s file, or `"all"`. Without it nothing is picked up.'] = None
    mule: Annotated[Leader, "Who is handed the loot: an account's label, or a character's name."] = None

    def names(self, monster: str) -> bool:
        """Whether `only` has this monster."""
        return _is_among(monster, self.only)

    def spares(self, monster: str) -> bool:
        return _is_among(monster, self.spare)


def _is_among(monster: str, names: tuple[str, ...]) -> bool:
    return any(_words(name) in _words(monster) for name in names)


def _words(name: str) -> str:
    return f" {' '.join(name_key(name).split())} "
