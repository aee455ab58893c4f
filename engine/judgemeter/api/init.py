"""`init`: a commented spec that runs on the user's own items."""

import contextlib
import io
import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from judgemeter.errors import InputError, did_you_mean
from judgemeter.render.starter_spec import SCHEMA_FILE, PromptField, starter_toml
from judgemeter.results.init import Starter
from judgemeter.spec.load import load_spec
from judgemeter.spec.presets import PRESETS, preset_name
from judgemeter.spec.schema import schema_text
from judgemeter.tables.cells import cell_text, find_name, listed, name_key
from judgemeter.tables.formats.records import TableLike, name_of, opened, path_of, read_rows
from judgemeter.tables.formats.rows import Row
from judgemeter.tables.items.fields import gives_away, media_kind
from judgemeter.tables.items.read import read_items
from judgemeter.tables.write import write_jsonl, writing

_TABLE_FILE = re.compile(r"[^.~].*\.(jsonl|ndjson|json|csv|tsv|parquet|xlsx)(\.gz)?", re.IGNORECASE)
_NOT_ITEMS = re.compile(r"label.*|.*\.(schema|design)\.json|(package|tsconfig).*\.json", re.IGNORECASE)
_TEXT_NAME = re.compile(
    r"(.*_)?(question|answer|prompt|response|input|output|instruction|completion|text|context|reference|query|"
    r"summary|messages|transcript|expected|target|reply)(_.{1,2})?"
)
_FEW_VALUES = 20
_MOST_FIELDS = 12
_STARTER_ITEMS = [
    {"item_id": "q1", "question": "What is 12 times 12?", "answer": "144."},
    {"item_id": "q2", "question": "At what temperature does water boil at sea level?", "answer": "90 °C."},
    {"item_id": "q3", "question": "Name the two planets nearest the Sun.", "answer": "Mercury."},
    {"item_id": "q4", "question": "How many minutes are in two hours?", "answer": "120 minutes."},
]


@dataclass
class _Seen:
    """What one field held, over all items."""

    count: int = 0
    # Values of three words or more, or too long to be a name.
    prose: int = 0
    values: set[str] = field(default_factory=set)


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
        items: An items file, or a table, which is saved as `items.jsonl`. Default: the one items file in
            `folder`; where there is none, four examples.
        provider: A preset's name or a base URL. Default: the simulated provider.
        model: The judge's model; needed with `provider`.
    """
    home = Path(folder)
    spec_path = home / "spec.toml"
    provider = _provider(provider, model)
    items = _find_items(home) if items is None else items
    source = opened(_STARTER_ITEMS if items is None else items)
    items_path = path_of(items) or home / "items.jsonl"
    id_field = _id_field(source)
    count, seen = _survey(source, id_field)
    fields = _prompt_fields(seen, count, id_field, name_of(source))
    groups = (".".join(path) for path, s in seen.items() if 1 < len(s.values) <= min(_FEW_VALUES, count / 2))
    shown = tuple(".".join(one.path) for one in fields)
    text = starter_toml(
        name=home.resolve().name or "judge",
        items=_relative(items_path, home),
        id_field=id_field,
        stratum=next((name for name in groups if name not in shown and not gives_away(name)), None),
        fields=fields,
        provider=provider,
        model=model,
    )
    load_spec(tomllib.loads(text))
    files = {spec_path: text.encode()}
    if path_of(items) is None:
        stream = io.BytesIO()
        write_jsonl((row for batch in read_items(source, id_field) for row in batch.rows), stream)
        files[items_path] = stream.getvalue()
    for path in files:
        if path.exists():
            raise InputError(f"{path} is there already, and `init` replaces nothing. Name another folder.")
    if not (home / SCHEMA_FILE).exists():
        files[home / SCHEMA_FILE] = schema_text().encode()
    for path, content in files.items():
        with writing(path) as target:
            target.write(content)
    return Starter(
        spec=str(spec_path),
        items=str(items_path),
        item_count=count,
        fields=shown,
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


def _find_items(home: Path) -> Path | None:
    beside = sorted(home.iterdir()) if home.is_dir() else []
    found = [
        p
        for p in beside
        if p.is_file() and _TABLE_FILE.fullmatch(p.name) and not _NOT_ITEMS.fullmatch(p.name)
    ]
    found = [path for path in found if path.name.lower().startswith("items.")] or found
    if len(found) > 1:
        raise InputError(
            f"{home} has several tables ({listed(p.name for p in found)}). Name one with --items."
        )
    return found[0] if found else None


def _relative(path: Path, home: Path) -> str:
    """A file near the spec moves with it; one far away is named in full."""
    path, home = path.resolve(), home.resolve()
    near = any(path.is_relative_to(above) for above in [home, *home.parents[:-1][:2]])
    return Path(os.path.relpath(path, home) if near else path).as_posix()


def _id_field(source: Any) -> str | None:
    """`item_id` or `id`; else a field such as `question_id`, if it tells all items apart."""
    first = next(read_rows(source), None)
    if first is None:
        raise InputError(f"{name_of(source)} holds no items.")
    usual = find_name(first.rows[0], "item_id", "id")
    for name in (
        [] if usual else [name for name in first.rows[0] if re.fullmatch(r"(.*_|u+)id", name_key(name))]
    ):
        with contextlib.suppress(InputError):
            if all(read_items(source, name)):
                return name
    return usual


def _leaves(row: Row, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*above, name))
        elif value is not None and value == value:
            yield (*above, name), value


def _survey(source: Any, id_field: str | None) -> tuple[int, dict[tuple[str, ...], _Seen]]:
    count = 0
    seen: dict[tuple[str, ...], _Seen] = {}
    for batch in read_items(source, id_field):
        count += len(batch.rows)
        for path, value in (leaf for row in batch.rows for leaf in _leaves(row)):
            one = seen.get(path) or seen.setdefault(path, _Seen())
            text = cell_text(value)[:200]
            one.count += 1
            one.prose += (text.count(" ") > 1 or len(text) > 60 or not text.isascii()) and not media_kind(
                value
            )
            if len(one.values) <= _FEW_VALUES:
                one.values.add(text)
    return count, seen


def _prompt_fields(
    seen: dict[tuple[str, ...], _Seen], count: int, id_field: str | None, name: str
) -> list[PromptField]:
    """The text of an item. A label that lies beside it would tell the judge the answer."""
    safe = [path for path in seen if path != (id_field,) and not gives_away(".".join(path))]
    varied = min(_FEW_VALUES, count / 2)
    texts = [
        path
        for path in safe
        if _TEXT_NAME.fullmatch(name_key(path[-1]))
        or (seen[path].prose > seen[path].count / 2 and len(seen[path].values) > varied)
    ]
    if not safe:
        raise InputError(
            f"{name} has no text to judge: its fields are {listed('.'.join(path) for path in seen)}. "
            "If it holds labels, run `judgemeter report` on it."
        )
    return [PromptField(path, seen[path].count == count) for path in (texts or safe)[:_MOST_FIELDS]]
