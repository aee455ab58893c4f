"""The run's copy of its inputs, so that reports need neither the spec nor the items file."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from judgemeter.store.files import is_damage, open_parquet, parquet_writer, sha256_of
from judgemeter.store.manifest import damaged_inputs
from judgemeter.store.rows import raw_keys
from judgemeter.tables.formats.atomic import sync_file
from judgemeter.tables.schema import POLICY_COLUMNS

# `fields` is the item as JSON; `review` says why it goes to a person and gets no call.
ITEM_SCHEMA = pa.schema([(name, pa.string()) for name in ("item_id", "fields", "review", *POLICY_COLUMNS)])
_GROUP_ROWS = 1 << 16


class InputsDraft:
    """Inputs that are still being written. They take effect when the manifest names their folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # The SHA-256 of each table's file, and the folder's final name. `seal` completes both.
        self.hashes: dict[str, str] = {}
        self.name = ""
        self._begin()

    def _begin(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        self._items = parquet_writer(self.folder / "items.parquet", ITEM_SCHEMA)

    def clear(self) -> None:
        self.close()
        self.hashes.clear()
        self._begin()

    def adopt(self, folder: Path, hashes: Mapping[str, str]) -> bool:
        """Takes these tables from an earlier command's inputs. False if any of them is missing or changed."""
        self.close()
        for name, expected in hashes.items():
            source, target = (own / f"{name}.parquet" for own in (folder, self.folder))
            target.unlink(missing_ok=True)
            with suppress(OSError):
                try:
                    target.hardlink_to(source)
                except OSError:  # some file systems have no links
                    shutil.copyfile(source, target)
                self.hashes[name] = sha256_of(target)
            if self.hashes.get(name) != expected:
                self.clear()
                return False
        return True

    def add_items(self, ids: Sequence[str], fields: pa.Array, policy: Sequence[Sequence[Any]]) -> None:
        """`fields` has each item as JSON, and `policy` its values of the other columns."""
        others = [pa.array(values, pa.string()) for values in zip(*policy, strict=True)]
        table = pa.Table.from_arrays([pa.array(ids, pa.string()), fields, *others], schema=ITEM_SCHEMA)
        self._items.write_table(table)

    def add_table(self, name: str, table: pa.Table) -> None:
        with parquet_writer(self.folder / f"{name}.parquet", table.schema) as writer:
            writer.write_table(table, _GROUP_ROWS)

    def close(self) -> None:
        self._items.close()

    def seal(self) -> str:
        """Finishes the files and returns their folder's name: a hash of the content, so all shards agree."""
        self.close()
        content = hashlib.sha256()
        for path in sorted(self.folder.iterdir()):
            sync_file(path)
            self.hashes[path.stem] = self.hashes.get(path.stem) or sha256_of(path)
            content.update(bytes.fromhex(self.hashes[path.stem]))
        self.name = f"inputs-{content.hexdigest()[:16]}"
        return self.name


class Inputs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def has(self, name: str) -> bool:
        return (self._folder / f"{name}.parquet").is_file()

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        with self._open(name) as file:
            # Read at once, a column would grow in one buffer that doubles as it fills.
            groups = range(file.num_row_groups)
            parts = [file.read_row_group(group, columns=columns, use_threads=False) for group in groups]
            return pa.concat_tables(parts or [file.read(columns=columns)]).combine_chunks()

    def call_keys(self) -> bytearray:
        """Every call's key, read into one buffer without a second copy."""
        keys = bytearray()
        with self._open("calls") as file:
            for group in range(file.num_row_groups):
                keys += raw_keys(file.read_row_group(group, use_threads=False)["key"]).tobytes()
        return keys

    def items(self, ids: Sequence[str]) -> list[dict[str, Any]]:
        """Every field of the items with these ids."""
        wanted = pc.is_in(self.table("items", ["item_id"])["item_id"], value_set=pa.array(ids, pa.string()))
        found, start = [], 0
        with self._open("items") as file:
            for group in range(file.num_row_groups):
                here = wanted.slice(start, file.metadata.row_group(group).num_rows)
                start += len(here)
                if pc.any(here).as_py():
                    table = file.read_row_group(group, columns=["item_id", "fields"], use_threads=False)
                    rows = table.filter(here).to_pylist()
                    found += [orjson.loads(row["fields"]) | {"item_id": row["item_id"]} for row in rows]
        return found

    def item_fields(self) -> Iterator[tuple[str, str]]:
        """Streams each item's id and its fields as JSON."""
        with self._open("items") as file:
            for group in range(file.num_row_groups):
                rows = file.read_row_group(group, columns=["item_id", "fields"], use_threads=False)
                yield from zip(*rows.to_pydict().values(), strict=True)

    @contextmanager
    def _open(self, name: str) -> Iterator[pq.ParquetFile]:
        path = self._folder / f"{name}.parquet"
        try:
            with open_parquet(path) as file:
                yield file
        except (OSError, ValueError, pa.ArrowException) as error:
            if is_damage(error) or isinstance(error, FileNotFoundError):
                raise damaged_inputs(path) from None
            raise
