"""Spreadsheet files: xlsx, xls and ods."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from judgemeter.errors import InputError, did_you_mean
from judgemeter.tables.cells import cell_text, find_name, listed
from judgemeter.tables.formats.files import File, damaged, open_archive
from judgemeter.tables.formats.header import HEAD_ROWS, column_names, find_header, known_names, name_rows
from judgemeter.tables.formats.limits import MAX_SHEET_CELLS, MB, check_count, check_document
from judgemeter.tables.formats.rows import RowBatch, in_batches

# A cell that holds something; one that is only formatted closes itself.
_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,7})(\d{1,10})"[^<>]*(?<!/)>')


@dataclass(frozen=True)
class Sheet:
    """A sheet that holds a table. Cells are text, as in a CSV file saved from it."""

    cells: list[list[str]]
    header: int

    def rows(self, place: str) -> Iterator[RowBatch]:
        counted_in, at = f"{place}, row", self.header
        names = column_names(self.cells[at], f"{counted_in} {at + 1}")
        return in_batches(name_rows(names, enumerate(self.cells[at + 1 :], at + 2), counted_in), counted_in)


def workbook_rows(file: File) -> Iterator[RowBatch]:
    """The rows of the one sheet that holds a table."""
    sheets = read_sheets(file)
    chosen = main_sheets(sheets)
    if file.worksheet and len(sheets) > 1:
        chosen = [sheet_title(file, sheets, file.worksheet)]
    if len(chosen) > 1:
        raise InputError(
            f"{file} has several sheets with a table ({listed(chosen)}). "
            "Name one with `worksheet` under [items] in the spec, or with --worksheet NAME where a command "
            "takes it. Otherwise hide the other sheets."
        )
    for title in chosen:
        yield from sheets[title].rows(str(file))


def sheet_title(file: File, sheets: dict[str, Sheet], wanted: str) -> str:
    if title := find_name(sheets, wanted):
        return title
    hint = did_you_mean(wanted, sheets) or f" It has {listed(sheets)}."
    raise InputError(f'{file} has no visible sheet "{wanted}" with a table.{hint}')


def read_sheets(file: File) -> dict[str, Sheet]:
    """The visible sheets that are not empty, by title."""
    found = ((title, cells, find_header(cells[:HEAD_ROWS])) for title, cells in _sheets(file).items())
    return {title: Sheet(cells, at) for title, cells, at in found if at is not None}


def main_sheets(sheets: dict[str, Sheet]) -> list[str]:
    """The titles of the sheets that hold data, as opposed to instructions."""
    return (
        [title for title, sheet in sheets.items() if known_names(sheet.cells[sheet.header])]
        or [t for t, s in sheets.items() if len(s.cells) > s.header + 1 and len(s.cells[s.header]) > 1]
        or list(sheets)[:1]
    )


def _sheets(file: File) -> dict[str, list[list[str]]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    raw = file.whole()
    if raw.startswith(b"PK"):
        with open_archive(file) as archive:
            _check_size(archive, str(file))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets: dict[str, list[list[Any]]] = {
            title: book.get_sheet_by_name(title).to_python(skip_empty_area=False) for title in shown
        }
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Rust reader is not an Exception.
        raise damaged(file, error) from None
    return {title: [list(map(cell_text, row)) for row in rows] for title, rows in sheets.items()}


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """The reader allocates the whole rectangle up to the farthest cell, and aborts if memory runs out."""
    check_document(sum(member.file_size for member in archive.infolist()), name)
    for member in archive.infolist():
        rows, letters, rest = 0, b"", b""
        with archive.open(member) as stream:
            while chunk := stream.read(MB):
                for column, row in _CELL.findall(rest + chunk):
                    rows = max(rows, int(row))
                    letters = max(letters, column.rjust(7))
                rest = chunk[-200:]
        columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.strip())))
        remedy = "Delete stray cells far from the table, or save it as CSV."
        check_count(rows * columns, MAX_SHEET_CELLS, "cells in one sheet", name, remedy)
