"""Finds the characters that a config names, so that a target can be one of those names."""

from collections.abc import Iterable, Iterator, Mapping

from farm.config.model import AccountConfig, Member
from farm.config.targets import Character
from farm.config.values import composed

UNKNOWN_NAME = (
    "; the config knows only the characters that it names, so write label/Character, "
    "or give the account that name as its `character`"
)


def characters_of(accounts: Mapping[str, AccountConfig], seats: Iterable[Member]) -> Iterator[Character]:
    """Each account's own character, and those that the `seats` ask for."""
    for label, account in accounts.items():
        if name := account.own_character:
            yield Character(label, name)
    yield from (Character(seat.label, seat.character) for seat in seats if seat.character)


def seats_in(written: object) -> Iterator[Member]:
    """Every `label/Character` in unread tables, so that one can use a name from a later one."""
    match written:
        case str() if "/" in written:
            label, _, name = written.partition("/")
            yield Member(label.strip().casefold(), composed(name.strip()))
        case Mapping():
            yield from seats_in([*written, *written.values()])
        case list():
            for each in written:
                yield from seats_in(each)
