"""Writes the two reference pages from the code: python -m docs.generate"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.testing import CliRunner

from docs.json_fields import json_fields
from judgemeter.cli.main import COMMANDS, build_app
from judgemeter.spec.model import Spec

DOCS = Path(__file__).parent
MARK = "<!-- What follows is written by: python -m docs.generate -->"

_TABLES = {
    "Items": "[items]",
    "Rubric": "[rubric]",
    "Criterion": "[criteria.NAME]",
    "Provider": "[providers.NAME]",
    "Judge": "[judges.NAME]",
    "Price": "[judges.NAME.price]",
    "JudgePanel": "[panels.NAME]",
    "Humans": "[humans]",
    "Policy": "[policy]",
    "Gate": "[[gates]]",
}


def commands() -> Iterator[str]:
    app = build_app()
    for name in COMMANDS:
        shown = CliRunner().invoke(app, [name, "--help"], prog_name="judgemeter", terminal_width=110).output
        lines = [line.rstrip() for line in shown.splitlines() if not line.lstrip().startswith("--help")]
        yield f"## {name}\n\n```text\n" + "\n".join(lines) + "\n```"
    yield from json_fields()


def spec() -> Iterator[str]:
    schema = Spec.model_json_schema()
    top = {key: schema["properties"][key] for key in ("name", "calibration")}
    yield _table("Top level", {"properties": top})
    yield from (_table(f"`{title}`", schema["$defs"][model]) for model, title in _TABLES.items())


def _table(title: str, model: dict[str, Any]) -> str:
    rows = [f"## {title}\n\n| key | default | meaning |\n|---|---|---|"]
    for key, field in model["properties"].items():
        default = field.get("default")
        shown = (
            "required" if key in model.get("required", ()) else f"`{json.dumps(default)}`" if default else ""
        )
        choices = [choice for form in field.get("anyOf", [field]) for choice in form.get("enum", ())]
        one_of = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
        rows.append(f"| `{key}` | {shown} | {(field.get('description', '') + one_of).strip()} |")
    return "\n".join(rows)


def pages() -> Iterator[tuple[Path, str]]:
    """Each page, and what it should hold."""
    for path, sections in ((DOCS / "commands.md", commands), (DOCS / "spec.md", spec)):
        written_by_hand = path.read_text(encoding="utf-8").partition(MARK)[0]
        yield path, written_by_hand + "\n\n".join([MARK, *sections()]) + "\n"


if __name__ == "__main__":
    for page, text in pages():
        page.write_text(text, encoding="utf-8")
