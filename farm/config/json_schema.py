"""The config's JSON Schema, for editors. `python -m farm.config.json_schema` prints docs/farm.schema.json."""

import json
import sys
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from farm.config.model import BehaviourConfig, Selector
from farm.config.schedule import WINDOW_SCHEMA
from farm.config.schema import (
    AccountTable,
    AllegianceTable,
    CharacterChoice,
    FarmTable,
    FellowshipTable,
    FileTable,
    ServerTable,
    Table,
)
from farm.wire.option_table import Option

_SINGLE_TABLES: dict[str, type[Table]] = {"farm": FarmTable, "defaults": AccountTable}
_NAMED_TABLES: dict[str, type[Table]] = {
    "servers": ServerTable,
    "accounts": AccountTable,
    "fellowships": FellowshipTable,
    "allegiances": AllegianceTable,
}
# What a key is read into, which pydantic describes along with the key.
_NEVER_WRITTEN = (BehaviourConfig.__name__, Selector.__name__)

_TEXT = {"type": "string"}
_DURATION = {"type": ["string", "number"], "examples": ["90s", "1h30m", "7d"]}
_OFF = {"const": False}
_BEHAVIOUR_TABLE = {
    "type": "object",
    "properties": {
        "use": _TEXT | {"description": 'A name such as "relay", "file.py:Class" or "module:Class".'},
        "settings": {"type": "object", "description": "The behaviour's own keys."},
    },
    "required": ["use"],
    "additionalProperties": False,
}


def config_schema() -> dict[str, Any]:
    """The keys, types and meanings of a config. Rules that span keys are left to `farm check`."""
    models: list[type[Table]] = [
        FileTable,
        *_SINGLE_TABLES.values(),
        *_NAMED_TABLES.values(),
        CharacterChoice,
    ]
    _, generated = models_json_schema([(each, "validation") for each in models], schema_generator=_ForToml)
    tables = {name: table for name, table in generated["$defs"].items() if name not in _NEVER_WRITTEN}
    for (model, key), shape in _shapes().items():
        properties = tables[model.__name__]["properties"]
        properties[key] = {"description": properties[key]["description"], **shape}
    return {
        "$schema": _ForToml.schema_dialect,
        **tables.pop(FileTable.__name__),
        "title": "acfarm configuration",
        "description": "The servers, accounts, fellowships and allegiances of one farm.",
        "required": ["servers", "accounts"],
        "$defs": tables,
    }


def _shapes() -> dict[tuple[type[Table], str], dict[str, Any]]:
    """How the keys are written that a function reads, where pydantic cannot tell."""
    options = {option.title: {"type": "boolean"} for option in Option}
    return {
        **{(FileTable, key): _reference(model) for key, model in _SINGLE_TABLES.items()},
        **{
            (FileTable, key): {"type": "object", "additionalProperties": _reference(model)}
            for key, model in _NAMED_TABLES.items()
        },
        (FarmTable, "metrics"): {"anyOf": [_TEXT, _OFF]},
        (FarmTable, "keep_history"): {"anyOf": [_DURATION, _OFF]},
        (ServerTable, "login_interval"): _DURATION,
        (AccountTable, "character"): {"anyOf": [_TEXT, _reference(CharacterChoice)]},
        (AccountTable, "options"): {
            "type": "object",
            "properties": options,
            "additionalProperties": {"type": "boolean"},
        },
        (AccountTable, "behaviours"): {"type": "array", "items": {"anyOf": [_TEXT, _BEHAVIOUR_TABLE]}},
        (FellowshipTable, "reclaim_after"): _DURATION,
        (FellowshipTable, "schedule"): {"type": "array", "minItems": 1, "items": WINDOW_SCHEMA},
    }


def _reference(model: type[Table]) -> dict[str, Any]:
    return {"$ref": f"#/$defs/{model.__name__}"}


class _ForToml(GenerateJsonSchema):
    """TOML has no null: a key that may be None is one that may be left out."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if isinstance(schema.get("default"), str | int):
            return super().default_schema(schema)
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, _schema: object) -> bool:
        return False


if __name__ == "__main__":
    sys.stdout.write(json.dumps(config_schema(), indent=2) + "\n")
