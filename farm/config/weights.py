"""Reads the weights of `spend`, as the config and the command give them."""

from typing import Annotated, Literal

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from farm.config.problems import quoted, suggestion
from farm.model.advancement import STATS, Stat, Weights, stat_named

MAX_WEIGHT = 1_000_000
_KEYS = {stat: stat.title.replace(" ", "") for stat in STATS}
_WEIGHT_SCHEMA = {"type": "number", "minimum": 0, "maximum": MAX_WEIGHT}
_TABLE_SCHEMA = {
    "type": "object",
    "properties": dict.fromkeys(_KEYS.values(), _WEIGHT_SCHEMA),
    "additionalProperties": _WEIGHT_SCHEMA,
}


def _weights(written: object) -> Weights:
    if isinstance(written, str) and written.strip().lower() == "auto":
        return "auto"
    if not isinstance(written, dict):
        raise ValueError('must be "auto", or weights such as { Focus = 3, LifeMagic = 5 }')  # noqa: TRY004
    names: dict[Stat, str] = {}
    for name, weight in written.items():
        if (other := names.setdefault(_stat(name), name)) != name:
            raise ValueError(f"{quoted(other)} and {quoted(name)} are the same; keep one")
        if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 <= weight <= MAX_WEIGHT:
            raise ValueError(f"the weight of {quoted(name)} must be a number from 0 to {MAX_WEIGHT}")
    if not any(written.values()):
        raise ValueError("give at least one attribute, vital or skill a weight above 0")
    return {stat: written[name] for stat, name in names.items() if written[name]}


def _stat(name: str) -> Stat:
    if stat := stat_named(name):
        return stat
    way_out = suggestion(name, _KEYS.values()) or '; give one such as "Focus", "Health" or "LifeMagic"'
    raise ValueError(f"{quoted(name)} is no attribute, vital or skill{way_out}")


def _weights_or_off(written: object) -> Weights | Literal[False]:
    if written is True:
        raise ValueError('spending cannot be undone, so say how: "auto", or weights such as { Focus = 3 }')
    return False if written is False else _weights(written)


def _as_written(weights: Weights | Literal[False]) -> object:
    return weights and (weights if weights == "auto" else {_KEYS[stat]: weights[stat] for stat in weights})


WrittenWeights = Annotated[
    Weights, PlainValidator(_weights), WithJsonSchema({"anyOf": [_TABLE_SCHEMA, {"const": "auto"}]})
]
WeightsOrOff = Annotated[
    Weights | Literal[False],
    PlainValidator(_weights_or_off),
    PlainSerializer(_as_written),
    WithJsonSchema({"anyOf": [_TABLE_SCHEMA, {"const": "auto"}, {"const": False}]}),
]
