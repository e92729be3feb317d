"""Checks one table against its declaration, and says what pydantic found in the user's words."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Generic, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from farm.config.limits import NAME, Limit
from farm.config.problems import Place, quoted, suggestion

# No message is made from the value that was refused: it could be a password.
MESSAGES = {
    "string_type": "must be text in quotes",
    "int_type": "must be a whole number, without quotes",
    "bool_type": "must be true or false, without quotes",
    "list_type": 'must be a list, such as ["one", "two"]',
    "dict_type": "must be a table, under a [heading] or as {{ key = value }}",
    "model_type": "must be a table, as {{ key = value }}",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "value_error": "{error}",
}


class Table(BaseModel, frozen=True):
    """Declares a TOML table. Every key has a default, so that a faulty table's good keys can be checked.

    The text in a key's `Annotated` is its meaning, for editors and the reference. Where the default is no
    value that could be written, the text ends with "Default: ..." or "Required...".
    """

    model_config = ConfigDict(strict=True, extra="forbid", hide_input_in_errors=True)


class Choice(Table, frozen=True):
    """A table that holds exactly one of its keys, and any of those in `extras`."""

    extras: ClassVar[tuple[str, ...]] = ()

    model_config = ConfigDict(json_schema_extra={"minProperties": 1, "maxProperties": 1})

    @model_validator(mode="before")
    @classmethod
    def _one_key(cls, written: object) -> object:
        keys = list(written) if isinstance(written, dict) else []
        choices = [key for key in cls.model_fields if key not in cls.extras]
        rule = f"must be a table with exactly one of these keys: {', '.join(choices)}"
        if unknown := next((key for key in keys if key not in cls.model_fields), None):
            raise ValueError(
                f"unknown key {quoted(unknown)}{suggestion(unknown, cls.model_fields) or f'; {rule}'}"
            )
        if sum(key in choices for key in keys) != 1:
            raise ValueError(rule)
        return written


TableT = TypeVar("TableT", bound=Table)


@dataclass(frozen=True)
class Section(Place, Generic[TableT]):
    """The good keys of one table, and where in the file it stands."""

    values: TableT
    refused: frozenset[str]
    """Keys that have been reported. Later checks stay silent about them, so one mistake is one problem."""

    def gives(self, key: str) -> bool:
        """Whether the key is written in this table, rightly or wrongly."""
        return key in self.values.model_fields_set or key in self.refused


def settings_from(kind: type, table_with: Callable[[str], Table]) -> dict[str, Any]:
    """Take the value of each key that the settings class `kind` declares from the table that gives it."""
    return {key.name: getattr(table_with(key.name), key.name) for key in fields(kind)}


def read_section(schema: type[TableT], written: object, place: Place) -> Section[TableT]:
    """Report every bad key of the table at `place`, and keep the others."""
    if not isinstance(written, dict):
        place.error(f"must be a table, headed [{place.key()}]")
        return Section(place.findings, place.parts, schema(), frozenset(schema.model_fields))
    refused: set[str] = set()
    try:
        values = schema.model_validate(written)
    except ValidationError as error:
        for fault in error.errors(include_input=False, include_url=False):
            place.at(*_keys_of(fault)).error(_message_of(fault, schema))
            refused.add(str(fault["loc"][0]))
        values = schema.model_validate(without(written, refused))
    return Section(place.findings, place.parts, values, frozenset(refused))


def by_trimmed_name(tables: Mapping[str, object], limit: Limit | None, place: Place) -> dict[str, object]:
    """The tables of one kind, with no space around their names."""
    with place.within_limits():
        NAME.check(max(map(len, tables), default=0))
        if limit:
            limit.check(len(tables))
    trimmed: dict[str, object] = {}
    for name, table in tables.items():
        if name.strip() in trimmed:
            place.at(name).error("differs from another table only in spaces; rename or join them")
        trimmed.setdefault(name.strip(), table)
    return trimmed


def without(written: Mapping[str, Any], keys: set[str] | frozenset[str]) -> dict[str, Any]:
    """A table less some of its keys."""
    return {key: value for key, value in written.items() if key not in keys}


def _keys_of(fault: ErrorDetails) -> list[str]:
    location = fault["loc"]
    if fault["type"] == "value_error" and location[-1] == "[key]":
        location = location[:-2]
    return [part for part in location if isinstance(part, str)]


def _message_of(fault: ErrorDetails, schema: type[Table]) -> str:
    last = fault["loc"][-1]
    if fault["type"] == "extra_forbidden":
        known = _table_at(fault["loc"][:-1], schema).model_fields
        return "unknown key" + (suggestion(str(last), known) or f"; the keys here are {', '.join(known)}")
    template = MESSAGES.get(fault["type"])
    message = template.format_map(fault.get("ctx", {})) if template else fault["msg"]
    return f"item {last + 1}: {message}" if isinstance(last, int) else message


def _table_at(keys: Iterable[str | int], table: type[Table]) -> type[Table]:
    """Follow keys down to the table within a table that they name."""
    for key in keys:
        if isinstance(key, str):
            kind = table.model_fields[key].annotation
            table = next((each for each in (kind, *get_args(kind)) if isinstance(each, type(Table))), table)
    return table
