"""Whatever the bytes, a reader gives a table or an InputError."""

import os
import random

import pytest

from judgemeter.errors import InputError, SeveralReadings
from judgemeter.tables.formats.files import File
from tests.tables.labels.test_labels import LONG, WIDE
from tests.tables.saved import FORMS, items_of, load, save
from tests.tables.tools.test_tools import TOOLS

ROUNDS = int(os.environ.get("JUDGEMETER_FUZZ_ROUNDS", "12"))
SPLINTERS = [b'"', b",", b"\n", b"\r", b"\0", b"\xff", b"{", b"[", b"\\", b"1e999", b"null", b"\t", b";"]
WHOLE = {name: [FORMS[name](rows) for rows in (LONG, WIDE)] for name in FORMS}
WHOLE |= {path.name: [path.read_bytes()] for path in sorted(TOOLS.iterdir()) if path.suffix != ".md"}


def damage(content, rng):
    raw = bytearray(content if isinstance(content, bytes) else content.encode())
    for _ in range(rng.randint(1, 3)):
        at, length = rng.randrange(len(raw) + 1), rng.randint(1, 12)
        start, end, put = rng.choice(
            [
                (at, at + 1, rng.randbytes(1)),
                (at, at + length, b""),
                (at, at + length, bytes(length)),
                (at, at, rng.choice(SPLINTERS)),
                (at, at, raw[max(at - 5 * length, 0) : at]),
                (at, len(raw), b""),
            ]
        )
        raw[start:end] = put
    return bytes(raw)


@pytest.mark.parametrize("name", WHOLE)
def test_damaged_bytes_give_a_table_or_a_message(tmp_path, monkeypatch, name):
    rng = random.Random(name)
    for _ in range(ROUNDS):
        path = save(tmp_path, name, damage(rng.choice(WHOLE[name]), rng))
        monkeypatch.setattr(File, "large", rng.random() < 0.5)
        try:
            assert all(items_of(path))
        except InputError as error:
            assert name in str(error)
        try:
            dataset = load(path)
        except SeveralReadings as error:
            assert error.problem.endswith((".", "?"))
            assert error.readings
            continue
        except InputError as error:
            assert str(error).endswith((".", "?"))
            continue
        for row in dataset.labels.to_pylist():
            labelled = row["label"] in dataset.scales[row["criterion"]].labels
            scored = row["label"] is None and row.get("score") is not None
            assert (row["outcome"] == "ok") == (labelled or scored)
