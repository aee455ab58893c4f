"""Reads CSV files separated by commas, tabs, semicolons or bars."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from judgemeter.errors import InputError
from judgemeter.tables.formats.files import File
from judgemeter.tables.formats.header import HEAD_ROWS, column_names, find_header, known_names, name_rows
from judgemeter.tables.formats.limits import MAX_ITEM_BYTES, MB, too_large
from judgemeter.tables.formats.rows import RowBatch, in_batches

_SEPARATORS = ",\t;|"
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    # A space follows each separator, as in `a, "b"`.
    spaced: bool = False


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: list[str]
    # Counted from 1, as a spreadsheet shows it.
    header_row: int


def lines_of(file: File, newline: str | None = "") -> Iterator[str]:
    with file.text(newline) as stream:
        number = 0
        while line := stream.readline(MAX_ITEM_BYTES + 1):
            number += 1
            if len(line) > MAX_ITEM_BYTES:
                raise too_large(f"{file}, line {number}")
            yield line


def find_layout(file: File) -> Layout | None:
    """The separator and the header; None for an empty file."""
    lines, size = [], 0
    for line in lines_of(file):
        lines.append(line)
        size += len(line)
        if size > MB and len(lines) > 2:
            break
    stated = _SEP_LINE.fullmatch(lines[0]) if lines and len(lines[0]) < 1000 else None
    separators = _SEPARATORS
    if stated and stated[1] not in '"\r':
        separators, lines[0] = stated[1], "\n"
    best: tuple[tuple[bool, float, int], Dialect, list[str], int] | None = None
    for separator in separators:
        dialect, head = _head(lines, separator)
        at = find_header(head)
        if at is None:
            continue
        header, rows = head[at], [row for row in head if row]
        # Mechanical Turk leaves out the last cells of every row.
        even = sum(0.9 * len(header) < len(row) <= len(header) for row in rows) / len(rows)
        split = len(header) > 1 and (even > 0.6 or not any(map(any, head[:at])))
        score = (split and bool(known_names(header)), even if split else 0, len(header) if split else 0)
        if best is None or score > best[0]:
            best = (score, dialect, header, at)
    if best is None:
        return None
    _, dialect, header, at = best
    if len(header) > 1 and all(cell.startswith(" ") and not cell.endswith(" ") for cell in header[1:]):
        dialect = Dialect(dialect.separator, dialect.quoted, spaced=True)
        header = [cell.strip().strip('"') for cell in header]
    return Layout(dialect, column_names(header, f"{file}, row {at + 1}"), at + 1)


def delimited_rows(file: File) -> Iterator[RowBatch]:
    layout = find_layout(file)
    if layout is not None:
        counted_in = f"{file}, row"
        yield from in_batches(name_rows(layout.names, _records(file, layout), counted_in), counted_in)


def _reader(lines: Iterable[str], dialect: Dialect, *, strict: bool) -> Iterator[list[str]]:
    if csv.field_size_limit() < MAX_ITEM_BYTES:
        csv.field_size_limit(MAX_ITEM_BYTES)
    return csv.reader(
        lines,
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=dialect.spaced,
        strict=strict,
    )


def _head(lines: list[str], separator: str) -> tuple[Dialect, list[list[str]]]:
    # Tab-separated files are often written without quoting, and then a quote is part of the text.
    if separator == "\t" and len({line.count("\t") for line in lines if line.strip()}) == 1:
        try:
            list(_reader(lines, Dialect(separator), strict=True))
        except csv.Error:
            plain = Dialect(separator, quoted=False)
            return plain, list(islice(_reader(lines, plain, strict=False), HEAD_ROWS))
    try:
        return Dialect(separator), list(islice(_reader(lines, Dialect(separator), strict=False), HEAD_ROWS))
    except csv.Error:
        return Dialect(separator), [[lines[0]]]


def _records(file: File, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    lines = lines_of(file)
    number = layout.header_row
    try:
        for _ in islice(_reader(lines, layout.dialect, strict=False), number):
            pass
        for cells in _reader(lines, layout.dialect, strict=True):
            number += 1
            yield number, cells
    except csv.Error as error:
        place = f"{file}, row {number + 1}"
        if "field limit" in str(error):
            raise too_large(place) from None
        raise InputError(
            f'{place}: a quote is not closed, or text follows it. Inside a quoted cell, write " as "".'
        ) from None
