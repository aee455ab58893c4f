"""`init`: a commented spec that runs on the user's own items."""

import io
import os
import tomllib
from pathlib import Path

from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.init import Starter
from judgemeter.sources.overwriting import check_outside_runs
from judgemeter.spec.hosts.presets import PRESETS, preset_name
from judgemeter.spec.load import load_spec
from judgemeter.spec.schema import schema_text
from judgemeter.starter.spec_text import SCHEMA_FILE, starter_toml
from judgemeter.starter.survey import find_items, survey
from judgemeter.tables.cells import listed
from judgemeter.tables.formats.records import TableLike, opened, path_of
from judgemeter.tables.formats.write import write_jsonl, writing
from judgemeter.tables.items.read import read_items

_STARTER_ITEMS = [
    {"item_id": "q1", "question": "What is 12 times 12?", "answer": "144."},
    {"item_id": "q2", "question": "At what temperature does water boil at sea level?", "answer": "90 °C."},
    {"item_id": "q3", "question": "Name the two planets nearest the Sun.", "answer": "Mercury."},
    {"item_id": "q4", "question": "How many minutes are in two hours?", "answer": "120 minutes."},
]


def init(
    folder: str | os.PathLike[str] = ".",
    *,
    items: TableLike | None = None,
    provider: str | None = None,
    model: str | None = None,
) -> Starter:
    """Write `spec.toml` and its JSON Schema. No file is ever replaced.

    Args:
        folder: Where to write. It is made if need be.
        items: An items file, or a table, which is saved as `items.jsonl`. Default: the only items file in
            `folder`, or four example items if it has none.
        provider: A preset's name or a base URL. Default: the simulated provider.
        model: The judge's model; needed with `provider`.
    """
    home = Path(folder)
    spec_path = home / "spec.toml"
    check_outside_runs(home)
    provider = _provider(provider, model)
    items = find_items(home) if items is None else items
    source = opened(_STARTER_ITEMS if items is None else items)
    items_path = path_of(items) or home / "items.jsonl"
    found = survey(source)
    text = starter_toml(home, items_path, found, provider, model)
    load_spec(tomllib.loads(text))
    files = {spec_path: text.encode()}
    if path_of(items) is None:
        stream = io.BytesIO()
        write_jsonl((row for batch in read_items(source, found.id_field) for row in batch.rows), stream)
        files[items_path] = stream.getvalue()
    for path in files:
        if path.exists():
            raise InputError(f"{path} already exists, and `init` replaces nothing. Name another folder.")
    if not (home / SCHEMA_FILE).exists():
        files[home / SCHEMA_FILE] = schema_text().encode()
    for path, content in files.items():
        with writing(path) as target:
            target.write(content)
    return Starter(
        spec=str(spec_path),
        items=str(items_path),
        item_count=found.count,
        fields=tuple(map(".".join, found.texts)),
        written=tuple(map(str, files)),
    )


def _provider(provider: str | None, model: str | None) -> str | None:
    if provider is None:
        return None
    known = provider if "://" in provider else preset_name(provider)
    if known is None:
        hint = did_you_mean(provider, PRESETS) or f" Give a base URL or one of {listed(PRESETS, 20)}."
        raise InputError(f'--provider: "{provider}" is not a preset.{hint}')
    if not model:
        raise InputError("--provider needs --model, the name of the judge's model.")
    return known
