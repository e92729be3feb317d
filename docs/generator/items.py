"""Writes the table of the properties by which items can be searched."""

from typing import get_args

from docs.generator.markdown import code, table
from farm.history.items.expression import PROPERTIES
from farm.history.items.summary import KINDS
from farm.model.stored_items import FoundItem, StoredItem

_TYPES = {int: "number", float: "number", bool: "flag"}


def properties() -> str:
    """Return a row for each."""
    declared = FoundItem.__annotations__ | StoredItem.__annotations__
    rows = (_row(name, *get_args(each)) for name, each in declared.items() if name in PROPERTIES)
    return table(("Property", "Type", "Meaning"), rows)


def _row(name: str, kind: type, meaning: str) -> tuple[str, ...]:
    meaning = ", ".join(map(code, KINDS)) if name == "kind" else meaning.removesuffix(".")
    return code(name), _TYPES.get((get_args(kind) or [kind])[0], "text"), meaning
