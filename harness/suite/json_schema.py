"""A JSON Schema of suites, so that an editor can complete keys and mark mistakes."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from harness.base.source_map import Items
from harness.suite.schema import Suite


class _ForEditors(GenerateJsonSchema):
    def is_instance_schema(self, schema: Any) -> dict[str, Any]:
        return {"type": "array" if schema["cls"] is Items else "object"}

    def model_schema(self, schema: Any) -> dict[str, Any]:
        written = super().model_schema(schema)
        # Any key can come from `like` or `extends`, and null deletes it.
        written.pop("required", None)
        written["properties"] = {
            key: {"anyOf": [value, {"type": "null"}]}
            for key, value in written["properties"].items()
        }
        if schema["cls"].__name__ in ("DatasetEntry", "Experiment"):
            written["properties"]["like"] = {"type": "string"}
        return written | {
            "type": ["object", "null", *(["string"] if schema["cls"].shorthand else [])]
        }

    def str_schema(self, schema: Any) -> dict[str, Any]:
        return {"type": ["string", "number"]}  # a label such as 7.10 is read as it is typed


def json_schema() -> dict[str, Any]:
    schema = Suite.model_json_schema(schema_generator=_ForEditors)
    schema["properties"] |= {"extends": {"type": "string"}, "replace": {"type": "object"}}
    return {"$schema": _ForEditors.schema_dialect, **schema}
