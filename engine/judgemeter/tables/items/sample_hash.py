"""The hash that shows whether a frozen sample was edited, and the key that hides its design.

The hash reads `FORMAT-SIZE-CONTENT-ROW`. CONTENT hashes every row of the sample, in any order. ROW hashes one
row's weight, stratum and any part, so that it can be checked in a label file, which has no item text.
"""

import base64
import hashlib
import re
from collections.abc import Iterable
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import InputError
from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import cell_text
from judgemeter.tables.formats.header import is_unnamed
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.schema import HELD_OUT, PART, SAMPLE_HASH

FORMAT = 1

_HASH = re.compile(r"s(\d{1,9})-(\d{1,12})-([0-9a-f]{16})-[0-9a-f]{6}")


def content_hash(rows: Iterable[FileRow]) -> str:
    digests = sorted(
        value_digest(
            {name: value for name, value in row.items() if name != SAMPLE_HASH and not is_unnamed(name)}
        )
        for row in rows
    )
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


def sample_hash(size: int, content: str, weight: str, stratum: str, part: str | None = None) -> str:
    # A spreadsheet keeps only the digits that it shows.
    rounded = f"{label_number(weight) or 0:.5g}"
    row = value_digest([content, rounded, stratum.strip(), *filter(None, [part])])
    return f"s{FORMAT}-{size}-{content}-{row.hex()[:6]}"


def parse_sample_hash(row_hash: str) -> tuple[int, str] | None:
    """The sample's size and content hash."""
    found = _HASH.fullmatch(row_hash.strip())
    if found and int(found[1]) > FORMAT:
        raise InputError(f"This sample has format {found[1]}, from a newer judgemeter. Upgrade judgemeter.")
    return (int(found[2]), found[3]) if found else None


def check_sample(rows: Iterable[FileRow], place: str) -> None:
    hashes: list[tuple[int, str] | None] = []

    def noted(row: FileRow) -> FileRow:
        hashes.append(parse_sample_hash(cell_text(row.get(SAMPLE_HASH))))
        return row

    content = content_hash(map(noted, rows))
    if set(hashes) != {(len(hashes), content)}:
        count = len(hashes)
        size = hashes[0][0] if hashes[0] else count
        change = "its content differs" if size == count else f"{count:,} items, {size:,} when drawn"
        raise InputError(
            f"{place.rpartition(', ')[0]} is a frozen sample and was edited ({change}), so its weights may "
            f"be wrong. Restore it or draw it again. To use it as it is, delete the column {SAMPLE_HASH}."
        )


def held_out_ids(items: pa.Table) -> pa.Array:
    """The ids of the items that a sample set aside."""
    if PART not in items.column_names:
        return pa.array([], pa.string())
    return items["item_id"].filter(pc.equal(items[PART].cast(pa.string()), HELD_OUT)).combine_chunks()


def value_digest(value: Any) -> bytes:
    return hashlib.sha256(orjson.dumps(_canonical(value), option=orjson.OPT_SORT_KEYS)).digest()


def _canonical(value: Any) -> Any:
    """Normalize a value, so that its hash depends on neither the file format nor the line ends."""
    if isinstance(value, dict):
        return {str(name): inner for name, v in value.items() if (inner := _canonical(v)) != ""}
    if isinstance(value, list | tuple):
        return [_canonical(inner) for inner in value]
    return cell_text(value).replace("\r\n", "\n")


def pack_design(item: str, design: list[str], width: int) -> str:
    """Pack an item's SAMPLE_FIELDS into one cell that differs for every item and has a fixed `width`.

    A stratum may be a judge's label, and a weight gives it away, so people who label blind see only this.
    It only keeps them from being read at a glance; it is not encryption.
    """
    plain = orjson.dumps(design).ljust(width)
    salt = value_digest(item)[:3]
    head = salt + hashlib.sha256(salt + plain).digest()[:3]
    return f"k{FORMAT}{base64.urlsafe_b64encode(head + _masked(head, plain)).decode()}"


def unpack_design(key: str) -> list[str] | None:
    """Reverse `pack_design`. Returns None if the cell was changed."""
    try:
        raw = base64.urlsafe_b64decode(key.removeprefix(f"k{FORMAT}"))
    except ValueError:
        return None
    plain = _masked(raw[:6], raw[6:])
    if hashlib.sha256(raw[:3] + plain).digest()[:3] != raw[3:6]:
        return None
    design: list[str] = orjson.loads(plain)
    return design


def _masked(head: bytes, data: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(data, hashlib.shake_128(head).digest(len(data)), strict=True))
