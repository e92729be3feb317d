"""Checking one table against its schema, and saying what pydantic found in the user's words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from farm.config.problems import Findings, dotted, suggestion
from farm.config.schema import Table

TableT = TypeVar("TableT", bound=Table)

# No message is made from the value that was refused: it could be a password.
_MESSAGES = {
    "string_type": "must be text in quotes",
    "int_type": "must be a whole number, without quotes",
    "bool_type": "must be true or false, without quotes",
    "list_type": 'must be a list, such as ["one", "two"]',
    "dict_type": "must be a table, under a [heading] or as {{ key = value }}",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "value_error": "{error}",
}


@dataclass(frozen=True)
class Section(Generic[TableT]):
    """The good keys of one table, and where in the file it stands."""

    place: tuple[str, ...]
    values: TableT
    refused: frozenset[str]
    """Keys that have been reported. Later checks stay silent about them, so one mistake is one problem."""

    def key(self, *below: str) -> str:
        return dotted(*self.place, *below)

    def gives(self, key: str) -> bool:
        """Whether the key is written in this table, rightly or wrongly."""
        return key in self.values.model_fields_set or key in self.refused


def read_section(
    schema: type[TableT], written: object, place: tuple[str, ...], findings: Findings
) -> Section[TableT]:
    """Report every bad key of the table at `place`, and keep the others."""
    if not isinstance(written, dict):
        findings.error(dotted(*place), f"must be a table, headed [{dotted(*place)}]")
        return Section(place, schema(), frozenset(schema.model_fields))
    refused: set[str] = set()
    try:
        values = schema.model_validate(written)
    except ValidationError as error:
        for fault in error.errors(include_input=False, include_url=False):
            findings.error(_key_of(fault, place), _message_of(fault, schema))
            refused.add(str(fault["loc"][0]))
        values = schema.model_validate(without(written, refused))
    return Section(place, values, frozenset(refused))


def by_trimmed_name(tables: Mapping[str, object], kind: str, findings: Findings) -> dict[str, object]:
    """The `[kind.*]` tables, with no space around their names."""
    trimmed: dict[str, object] = {}
    for name, table in tables.items():
        if name.strip() in trimmed:
            findings.error(
                dotted(kind, name), "differs from another table only in spaces; rename or join them"
            )
        trimmed.setdefault(name.strip(), table)
    return trimmed


def without(written: Mapping[str, Any], keys: set[str] | frozenset[str]) -> dict[str, Any]:
    """A table less some of its keys."""
    return {key: value for key, value in written.items() if key not in keys}


def _key_of(fault: ErrorDetails, place: tuple[str, ...]) -> str:
    location = fault["loc"]
    if fault["type"] == "value_error" and location[-1] == "[key]":
        location = location[:-2]
    return dotted(*place, *(part for part in location if isinstance(part, str)))


def _message_of(fault: ErrorDetails, schema: type[Table]) -> str:
    last = fault["loc"][-1]
    if fault["type"] == "extra_forbidden":
        known = schema.model_fields
        return "unknown key" + (suggestion(str(last), known) or f"; the keys here are {', '.join(known)}")
    template = _MESSAGES.get(fault["type"])
    message = template.format_map(fault.get("ctx", {})) if template else fault["msg"]
    return f"item {last + 1}: {message}" if isinstance(last, int) else message
