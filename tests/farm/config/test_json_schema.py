import json
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from farm.config.json_schema import config_schema

ROOT = Path(__file__).parents[3]
SCHEMA = config_schema()
EXAMPLE = (ROOT / "tests" / "data" / "example.toml").read_text(encoding="utf-8")


def faults(text):
    return [error.message for error in Draft202012Validator(SCHEMA).iter_errors(tomllib.loads(text))]


def test_the_published_schema_is_the_generated_one():
    published = json.loads((ROOT / "docs" / "farm.schema.json").read_text(encoding="utf-8"))
    assert published == SCHEMA, "run: python -m farm.config.json_schema > docs/farm.schema.json"
    Draft202012Validator.check_schema(published)


def test_every_key_has_a_description_and_a_type():
    for table in (SCHEMA, *SCHEMA["$defs"].values()):
        for key, shape in table.get("properties", {}).items():
            assert shape["description"], key
            assert shape.keys() & {"type", "anyOf", "$ref"}, key


def test_the_example_config_is_valid():
    assert faults(EXAMPLE) == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("port = 9000", 'port = "9000"'),
        ("tags =", "tgas ="),
        ('online = "always"', 'online = "often"'),
        ("AllowGive = false", "AllowGive = 0"),
        ('character = "Orla Venn"', "character = { slot = 0, guid = 1 }"),
        (', until = "01:00"', ""),
        ('use = "relay", ', ""),
    ],
)
def test_an_editor_is_told_of_a_mistake(right, wrong):
    assert len(faults(EXAMPLE.replace(right, wrong, 1))) == 1
