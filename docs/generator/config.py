"""Builds the tables of config keys from the config's JSON Schema."""

import json
from functools import partial
from typing import Any

from docs.generator.markdown import code, table
from farm.config.json_schema import config_schema

_TABLES = config_schema()["$defs"]
_TYPES = {
    "string": "text",
    "number": "number",
    "integer": "whole number",
    "boolean": "true or false",
    "object": "table",
}


def _keys(shape: dict[str, Any]) -> str:
    return table(("Key", "Type", "Default", "Meaning"), (_row(*each) for each in shape["properties"].items()))


def _row(key: str, shape: dict[str, Any]) -> tuple[str, ...]:
    meaning, _, default = shape["description"].removesuffix(".").partition(". Default: ")
    meaning, required, when = meaning.partition(". Required")
    if "default" in shape:
        default = code(json.dumps(shape["default"]))
    return code(key), _type(shape), f"required{when}" if required else default or "none", meaning


def _type(shape: dict[str, Any]) -> str:
    match shape:
        case {"$ref": reference}:
            return _type(_TABLES[reference.rpartition("/")[2]])
        case {"anyOf": choices}:
            return " or ".join(map(_type, choices))
        case {"const": value}:
            return code(json.dumps(value))
        case {"enum": values}:
            return ", ".join(code(json.dumps(value)) for value in values)
        case {"items": item}:
            return f"list of {_type(item).replace('table', 'tables')}"
    return "duration" if shape.get("title") == "duration" else _TYPES[shape["type"]]


CONFIG_PARTS = {
    f"config {name}": partial(_keys, shape)
    for name, shape in {
        "farm": _TABLES["FarmTable"],
        "notify": _TABLES["NotifyTable"],
        "servers": _TABLES["ServerTable"],
        "accounts": _TABLES["AccountTable"],
        "character": _TABLES["CharacterChoice"],
        "create": _TABLES["Creation"],
        "buff": _TABLES["BuffTable"],
        "hunt": _TABLES["HuntTable"],
        "heal": _TABLES["HealTable"],
        "restock": _TABLES["RestockTable"],
        "fellowships": _TABLES["FellowshipTable"],
        "schedule": _TABLES["FellowshipTable"]["properties"]["schedule"]["items"],
        "populations": _TABLES["PopulationTable"],
        "allegiances": _TABLES["AllegianceTable"],
    }.items()
}
