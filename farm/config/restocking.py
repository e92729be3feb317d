"""Declares the key `restock`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from farm.config.problems import quoted
from farm.config.tables import Table
from farm.config.values import GameName, Percentage, RouteName, written_as
from farm.model.commands.vendors import MAX_COUNT
from farm.model.names import name_key

MAX_SUPPLIES = 50
_EXAMPLE = '{ "Prismatic Taper" = 500 }'


def _supplies(written: dict[str, int]) -> tuple[tuple[str, int], ...]:
    if not 0 < len(written) <= MAX_SUPPLIES:
        raise ValueError(f"must name 1 to {MAX_SUPPLIES} items, as in {_EXAMPLE}")
    keys = [name_key(name) for name in written]
    if twice := next((name for name in written if keys.count(name_key(name)) > 1), None):
        raise ValueError(f"names {quoted(twice)} twice; keep one")
    return tuple(written.items())


class RestockTable(Table, frozen=True):
    """Says what a character keeps in stock, and where it buys that."""

    model_config = ConfigDict(json_schema_extra={"required": ["vendor", "items"]})

    vendor: Annotated[GameName, "The vendor's name. Required."] = ""
    items: Annotated[
        tuple[tuple[str, int], ...],
        written_as(dict[GameName, Annotated[int, Field(ge=1, le=MAX_COUNT)]], _supplies),
        f"How many of each item to have after a visit, such as `{_EXAMPLE}`. Required.",
    ] = ()
    below: Annotated[Percentage, "The share of an item's number below which the character sets off."] = 0.25
    route: Annotated[RouteName, "The saved route to the vendor. Default: it buys only while it is there."] = (
        None
    )
    back: Annotated[RouteName, "The saved route for the return. Default: `route`, run backwards."] = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.vendor and self.items):
            raise ValueError(f'needs a vendor and items, as in {{ vendor = "Wyn", items = {_EXAMPLE} }}')
        if self.back and not self.route:
            raise ValueError("has a route back but none to the vendor; add route")
        return self


def _off_or_table(written: object) -> object:
    if written is not False and not isinstance(written, dict):
        raise ValueError(f'must be false, or a table such as {{ vendor = "Wyn", items = {_EXAMPLE} }}')
    return None if written is False else written


RestockOrOff = Annotated[
    RestockTable | None, BeforeValidator(_off_or_table, json_schema_input_type=Literal[False] | RestockTable)
]
