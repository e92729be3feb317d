"""Gives the config's JSON Schema, for editors. `python -m farm.config.json_schema` prints it."""

import json
import sys
from inspect import get_annotations
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from farm.config.schema import FileTable


def config_schema() -> dict[str, Any]:
    """Describe the keys, types and meanings of a config. Rules that span keys are left to `farm check`."""
    return {
        "$schema": _ForToml.schema_dialect,
        **FileTable.model_json_schema(schema_generator=_ForToml),
        "title": "acfarm configuration",
        "description": "The servers, accounts, fellowships and allegiances of one farm.",
        "required": ["servers", "accounts"],
    }


class _ForToml(GenerateJsonSchema):
    """Describes keys as TOML has them: with no null, and with each default as it would be written."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        table = super().model_schema(schema)
        defaults = schema["cls"].model_construct().model_dump(mode="json", exclude_none=True, warnings=False)
        for key, field in schema["cls"].model_fields.items():
            [meaning] = (each for each in field.metadata if isinstance(each, str))
            shape = table["properties"][key]
            shape["description"] = meaning
            if key in defaults and " Default: " not in meaning and " Required" not in meaning:
                shape["default"] = defaults[key]
        # A table's own keys, such as `host`, say more than those that it inherits, so they come first.
        table["properties"] = dict.fromkeys(get_annotations(schema["cls"])) | table["properties"]
        return table

    def field_title_should_be_set(self, _schema: object) -> bool:
        return False


if __name__ == "__main__":
    sys.stdout.write(json.dumps(config_schema(), indent=2) + "\n")
