"""The file that each person gets: a page, or a CSV sheet with each item's text beside an empty label."""

import codecs
import io
import re
from pathlib import Path

import pyarrow as pa

from judgemeter.errors import InputError
from judgemeter.labelling.draw import shuffled
from judgemeter.labelling.page.build import Pages
from judgemeter.labelling.page.content import Content
from judgemeter.labelling.tasks import design_keys
from judgemeter.results.notice import Notice
from judgemeter.spec.model import Spec
from judgemeter.tables.cells import find_name
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.formats.write import write_csv, writing
from judgemeter.tables.items.read import field_of
from judgemeter.tables.schema import LABEL_SCHEMA, PER_CALL, SAMPLE_KEY

_EXCEL_CELL = 32_767


def rater_files(raters: list[str], folder: Path, suffix: str, spec: Spec) -> dict[str, Path]:
    stems = {name.strip(): re.sub(r"[^\w-]+", "_", name.strip())[:80] for name in raters}
    if not raters or "" in stems or len({stem.casefold() for stem in stems.values()}) != len(raters):
        raise InputError("--rater: give at least one name, and a different one for each person.")
    for name in stems:
        if find_name(spec.judges, name):
            raise InputError(f'--rater: "{name}" is a judge in {spec.place}. Give the person another name.')
    return {name: folder / f"{stem}{suffix}" for name, stem in stems.items()}


def write_pages(pages: Pages, paths: dict[str, Path], seed: int) -> list[Notice]:
    """Writes each person's page, and returns any warning. If one is refused, none is written."""
    _write({path: pages.html(name, path, seed) for name, path in paths.items()})
    return [*pages.pair.notices]


def write_sheets(
    spec: Spec,
    paths: dict[str, Path],
    rows: dict[str, FileRow],
    shown: list[str],
    content: Content,
    seed: int,
) -> list[Notice]:
    """Writes each person's sheet, and returns any warning. If one is refused, none is written."""
    taken, keys = [*LABEL_SCHEMA.names, *PER_CALL, SAMPLE_KEY], design_keys(rows)
    columns = {f"item.{name}" if find_name(taken, name) else name: name for name in shown}
    texts = {
        item: {column: content.text(field_of(row, name)) for column, name in columns.items()}
        for item, row in rows.items()
    }
    files = {path: _sheet_csv(spec, name, texts, keys, seed) for name, path in paths.items()}
    for path, sheet in files.items():
        if path.exists() and path.read_bytes() != sheet:
            raise InputError(f"{path} exists and may hold labels. Move it, or choose another --out.")
    _write(files)
    if any(len(text) > _EXCEL_CELL for own in texts.values() for text in own.values()):
        message = f"Some text is longer than the {_EXCEL_CELL:,} characters that Excel keeps in a cell."
        return [Notice("cell_too_long", f"{message} Leave out --sheet to label on a page.")]
    return []


def _write(files: dict[Path, bytes]) -> None:
    for path, content in files.items():
        with writing(path) as stream:
            stream.write(content)


def _sheet_csv(spec: Spec, rater: str, texts: dict[str, FileRow], keys: dict[str, str], seed: int) -> bytes:
    rows = []
    for item in shuffled(texts, f"label {seed} {rater}"):
        for name, criterion in spec.criteria.items():
            choices = " | ".join(criterion.scale.labels)
            if criterion.range and criterion.scale.people_score:
                choices = "a number from {:g} to {:g}".format(*criterion.range)
            if criterion.description:
                choices += f" ({criterion.description})"
            asked = {"criterion": name, "label_choices": choices, "label": "", "notes": ""}
            whose = {"rater": rater, "rater_kind": "human"} | (
                {SAMPLE_KEY: keys.get(item, "")} if keys else {}
            )
            rows.append({"item_id": item} | texts[item] | asked | whose)
    stream = io.BytesIO()
    write_csv([pa.Table.from_pylist(rows)], stream)
    # Without a byte order mark, Excel reads UTF-8 as a legacy encoding.
    return codecs.BOM_UTF8 + stream.getvalue()
