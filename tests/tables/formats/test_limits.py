"""Past a limit comes a refusal, under a cap on memory and CPU time."""

import gzip
import io
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from tests.tables.saved import save

MB = 1 << 20
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from judgemeter.sources.load import load_sources
from judgemeter.errors import InputError
from judgemeter.tables.items.read import read_items
for path in sys.argv[1:]:
    try:
        load_sources([path]) if "labels" in path else list(read_items(path))
        print("read")
    except InputError as error:
        print(error)
"""


def far_cell():
    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "stray")
    return sink.getvalue()


def zipped_zeros():
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b"0")
        archive.filelist[0].file_size = 3000 * MB
    return sink.getvalue()


def parquet(column):
    sink = io.BytesIO()
    pq.write_table(pa.table({"text": column}), sink, compression="zstd")
    return sink.getvalue()


CASES = {
    "line.jsonl": (lambda: b'{"text": "' + b"x" * 33 * MB + b'"}', "limit of 32 MB"),
    "quote.csv": (lambda: b'id,text\n1,"' + (b"x" * 1023 + b"\n") * 33 * 1024, "limit of 32 MB"),
    "cell.parquet": (lambda: parquet(["x" * 33 * MB]), "limit of 32 MB"),
    "deep.jsonl": (lambda: '{"a":' * 100 + "1" + "}" * 100, "limit of 64 levels"),
    "deeper-labels.json": (lambda: "[" * 500_000, "limit of 64 levels"),
    "packed.csv.gz": (lambda: gzip.compress(b"1,a\n" * (MB // 4)) * 4000, "unpacks past the limit"),
    "packed.xlsx": (zipped_zeros, "unpacks past the limit"),
    "far.xlsx": (far_cell, "cells in one sheet"),
    "columns.csv": (lambda: ",".join(map(str, range(20_000))), "20,000 columns"),
    "raters-labels.csv": (
        lambda: "id,rater,label\n" + "".join(f"1,r{i},a\n" for i in range(10_001)),
        "10,001 raters",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_each_limit_is_a_refusal(tmp_path):
    for name, (make, _) in CASES.items():
        save(tmp_path, name, make())
    command = [sys.executable, "-c", CAPPED, *CASES]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    for line, (name, (_, expected)) in zip(done.stdout.splitlines(), CASES.items(), strict=True):
        assert name in line
        assert expected in line
