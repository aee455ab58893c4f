"""The files that hold a run's replies, read a piece at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from judgemeter.store import journal
from judgemeter.store.files import check_column_names, is_damage, open_parquet
from judgemeter.store.rows import REPLY_SCHEMA, conform, widened

# Reads some of a file's rows: at least the named columns that they have, or all for None.
Piece = Callable[[list[str] | None], pa.Table]

REPLIES = "replies"

# A slow run's journal has a frame for every few replies, so frames are joined into pieces up to this size.
_PIECE_BYTES, _PIECE_FRAMES = 4 << 20, 256


@dataclass
class ReplyFile:
    path: Path
    damaged: bool = False
    # What the budget counted for the calls in this file.
    charged: float = 0.0

    def pieces(self) -> Iterator[tuple[Piece, pa.Table]]:
        """Yields each undamaged piece with its rows, unknown columns included, and sets `damaged`."""
        parts: list[Piece] = []
        tables: list[pa.Table] = []
        size = 0
        for part in self._parts():
            with self._noting_damage():
                # Every column is read, so that a damaged reply is found now and its call is made again.
                table = part(None)
                if table.schema != REPLY_SCHEMA:
                    if not {"key", "status"} <= set(table.column_names):
                        raise ValueError("these rows are not replies")
                    table = conform(table, widened(REPLY_SCHEMA, table.schema))
                parts.append(part)
                tables.append(table)
                size += table.get_total_buffer_size()
            is_whole = self.path.suffix == ".parquet" or size >= _PIECE_BYTES or len(parts) >= _PIECE_FRAMES
            if parts and is_whole:
                yield partial(_read_parts, parts), _joined(tables)
                parts, tables, size = [], [], 0
        if parts:
            yield partial(_read_parts, parts), _joined(tables)

    def _parts(self) -> Iterator[Piece]:
        """The journal's frames, or the Parquet file's row groups."""
        if self.path.suffix == ".journal":
            try:
                found = journal.scan(self.path)
            except FileNotFoundError:  # compacted since the folder was listed
                self.path = self.path.with_suffix(".parquet")
            else:
                self.damaged = found.damaged
                return (partial(found.read, place) for place in range(len(found.frames)))
        with self._noting_damage(), open_parquet(self.path) as file:
            check_column_names(file)
            read = partial(_read_group, self.path, file.metadata)
            return (partial(read, place) for place in range(file.num_row_groups))
        return iter(())

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, pa.ArrowException) as error:
            if not is_damage(error):
                raise
            self.damaged = True


def _read_group(path: Path, footer: pq.FileMetaData, place: int, columns: list[str] | None) -> pa.Table:
    with open_parquet(path, footer) as file:
        return file.read_row_group(place, columns=columns, use_threads=False)


def _read_parts(parts: Sequence[Piece], columns: list[str] | None) -> pa.Table:
    return _joined([part(columns) for part in parts])


def _joined(tables: Sequence[pa.Table]) -> pa.Table:
    if len(tables) == 1:
        return tables[0]
    first = tables[0].schema
    if others := [table.schema for table in tables if table.schema != first]:
        schema = reduce(widened, others, first)
        tables = [conform(table, schema) for table in tables]
    return pa.concat_tables(tables)


def reply_files(run: Path) -> list[ReplyFile]:
    """Oldest first. A journal and a Parquet file of one name hold the same rows."""
    folder = run / REPLIES
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    by_name = {path.stem: path for path in paths if path.suffix in (".journal", ".parquet")}
    return [ReplyFile(path) for path in by_name.values()]
