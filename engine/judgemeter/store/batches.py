"""Records of the batches open at providers. Each is written before its submission and again after."""

from dataclasses import dataclass, fields
from pathlib import Path

import orjson
import pyarrow as pa

from judgemeter.errors import InputError
from judgemeter.store.rows import KEY
from judgemeter.tables.formats.atomic import replacing


@dataclass(frozen=True)
class BatchRecord:
    token: str
    shard: str
    judge: str
    provider: str
    api: str
    model: str | None
    created: float
    # The most that the batch was expected to cost.
    held: float
    # Each call's key in hex, item id, trial and `swapped`. Its id at the provider is TOKEN-INDEX.
    calls: list[tuple[str, str, int, bool]]
    # None until the provider confirms the batch. After a kill before then, the batch may or may not exist.
    id: str | None = None
    # Its estimated input tokens, and the most that a batch could hold if the provider's queue had been full.
    tokens: int = 0
    wave: int | None = None


def call_keys(records: list[BatchRecord]) -> pa.Array:
    return pa.array([bytes.fromhex(call[0]) for record in records for call in record.calls], KEY)


class BatchBook:
    def __init__(self, run: Path) -> None:
        self._folder = run / "batches"

    def open_records(self) -> list[BatchRecord]:
        records = []
        for path in sorted(self._folder.glob("*.json")):
            try:
                data = orjson.loads(path.read_bytes())
                records.append(
                    BatchRecord(**{f.name: data[f.name] for f in fields(BatchRecord) if f.name in data})
                )
            except FileNotFoundError:  # another shard has just collected it
                continue
            except (ValueError, TypeError):
                raise InputError(f"{path} is damaged. Remove it to have its calls made again.") from None
        return records

    def write(self, record: BatchRecord) -> None:
        self._folder.mkdir(exist_ok=True)
        with replacing(self._folder / f"{record.token}.json") as draft:
            draft.write_bytes(orjson.dumps(record))

    def remove(self, record: BatchRecord) -> None:
        (self._folder / f"{record.token}.json").unlink(missing_ok=True)
