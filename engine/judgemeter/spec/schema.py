"""The spec's JSON Schema, for editors. `python -m judgemeter.spec.schema` rewrites the shipped copy."""

import json
from pathlib import Path

from judgemeter.spec.model import Spec

SHIPPED = Path(__file__).with_name("schema.json")


def schema_text() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Spec.model_json_schema()}
    return json.dumps(schema, indent=2) + "\n"


if __name__ == "__main__":
    SHIPPED.write_text(schema_text(), "utf-8", newline="\n")
