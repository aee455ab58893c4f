"""One table, saved in the ways that people and programs save tables."""

import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

from judgemeter.sources.load import load_sources
from judgemeter.sources.options import SourceOptions
from judgemeter.tables.items.read import read_items


def as_csv(rows, separator=",", end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


def as_dicts(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def as_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in as_dicts(rows))


def as_parquet(rows):
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(as_dicts(rows)), sink)
    return sink.getvalue()


def as_xlsx(*sheets):
    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink, {"strings_to_formulas": False}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return sink.getvalue()


def titled(rows):
    padding = [""] * (len(rows[0]) - 2)
    return [["Review, round 2", "", *padding], ["Exported", "1 May", *padding], ["", "", *padding], *rows]


FORMS = {
    "plain.csv": as_csv,
    "tabs.tsv": lambda rows: as_csv(rows, "\t"),
    "semicolons.csv": lambda rows: as_csv(rows, ";", "\r\n"),
    "pipes.txt": lambda rows: as_csv(rows, "|"),
    "old-mac.csv": lambda rows: as_csv(rows, end="\r", quoting=csv.QUOTE_ALL),
    "bom.csv": lambda rows: as_csv(rows).encode("utf-8-sig"),
    "utf16.txt": lambda rows: as_csv(rows, "\t", "\r\n").encode("utf-16"),
    "utf16-bare.csv": lambda rows: as_csv(rows).encode("utf-16-be"),
    "windows.csv": lambda rows: as_csv(rows).encode("cp1252"),
    "sep-line.csv": lambda rows: "sep=;\n" + as_csv(rows, ";"),
    "titles.csv": lambda rows: as_csv(titled(rows)),
    "bare-title.csv": lambda rows: "Review, round 2\n\n" + as_csv(rows, ";"),
    "empty-rows.csv": lambda rows: as_csv([rows[0], [], rows[1], [""] * len(rows[0]), *rows[2:], []]),
    "comments.csv": lambda rows: "# Written by a script, today\n# " + as_csv(rows),
    "joined.csv": lambda rows: as_csv([*rows[:2], rows[0], *rows[2:]]),
    "index.csv": lambda rows: as_csv([[i - 1 if i else "", *row] for i, row in enumerate(rows)]),
    "trailing.csv": lambda rows: as_csv([[*row, "", ""] for row in rows]),
    "headers.csv": lambda rows: as_csv(
        [[f" {rows[0][0].upper().replace('_', ' ')} ", *rows[0][1:]], *rows[1:]]
    ),
    "packed.csv.gz": lambda rows: gzip.compress(as_csv(rows).encode()),
    "lines.jsonl": as_jsonl,
    "lines.json": lambda rows: as_jsonl(rows).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "packed.jsonl.gz": lambda rows: gzip.compress(as_jsonl(rows).encode()),
    "array.json": lambda rows: json.dumps(as_dicts(rows), indent=1),
    "wrapped.json": lambda rows: json.dumps({"name": "round 2", "data": as_dicts(rows)}),
    "pretty.jsonl": lambda rows: "".join(json.dumps(row, indent=1) + "\n" for row in as_dicts(rows)),
    "table.parquet": as_parquet,
    "packed.parquet.gz": lambda rows: gzip.compress(as_parquet(rows)),
    "book.xlsx": as_xlsx,
    "titled.xlsx": lambda rows: as_xlsx([["How to label"], ["Read it all."]], titled(rows)),
}


def save(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def items_of(source, *arguments, **options):
    batches = read_items(source, *arguments, **options)
    return {item: row for batch in batches for item, row in zip(batch.ids, batch.rows, strict=True)}


def load(*sources, **options):
    return load_sources(list(sources), SourceOptions(**options))


def cells(dataset, *names):
    names = names or ("item_id", "rater", "label")
    return sorted(zip(*(dataset.labels[name].to_pylist() for name in names), strict=True), key=str)


def warning(dataset, code):
    """The message of the one warning with this code."""
    (message,) = [notice.message for notice in dataset.warnings if notice.code == code]
    return message
