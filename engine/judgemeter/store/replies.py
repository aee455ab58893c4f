"""Every stored reply of a run, read a piece at a time from journals and Parquet files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.results.notice import Notice
from judgemeter.store import journal
from judgemeter.store.files import check_column_names, is_damage, open_parquet
from judgemeter.store.rows import REPLY_SCHEMA, conform, widened

# Reads one journal frame or Parquet row group: at least the named columns that it has, or all for None.
Piece = Callable[[list[str] | None], pa.Table]

REPLIES = "replies"


@dataclass
class ReplyFile:
    path: Path
    damaged: bool = False
    # What the budget counted for the calls in this file.
    charged: float = 0.0

    def pieces(self) -> Iterator[tuple[Piece, pa.Table]]:
        """Yields each undamaged piece with its rows, unknown columns included, and sets `damaged`."""
        for piece in self._list_pieces():
            with self._noting_damage():
                # Every column is read, so that a damaged reply is found now and its call is made again.
                table = piece(None)
                if not {"key", "status"} <= set(table.column_names):
                    raise ValueError("these rows are not replies")
                yield piece, conform(table, widened(REPLY_SCHEMA, table.schema))

    def _list_pieces(self) -> list[Piece]:
        if self.path.suffix == ".journal":
            try:
                found = journal.scan(self.path)
            except FileNotFoundError:  # compacted since the folder was listed
                self.path = self.path.with_suffix(".parquet")
            else:
                self.damaged = found.damaged
                return [partial(found.read, place) for place in range(len(found.frames))]
        with self._noting_damage(), open_parquet(self.path) as file:
            check_column_names(file)
            return [partial(_read_group, self.path, place) for place in range(file.num_row_groups)]
        return []

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, pa.ArrowException) as error:
            if not is_damage(error):
                raise
            self.damaged = True


def _read_group(path: Path, place: int, columns: list[str] | None) -> pa.Table:
    with open_parquet(path) as file:
        return file.read_row_group(place, columns=columns, use_threads=False)


def reply_files(run: Path) -> list[ReplyFile]:
    """Oldest first. A journal and a Parquet file of one name hold the same rows."""
    folder = run / REPLIES
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    by_name = {path.stem: path for path in paths if path.suffix in (".journal", ".parquet")}
    return [ReplyFile(path) for path in by_name.values()]


class Replies:
    """An index of the stored replies. A reply's position is its row number across all the files."""

    def __init__(self, run: Path | None) -> None:
        self.files = reply_files(run) if run else []
        self._pieces: list[Piece] = []
        tables, row_bytes = [], []
        for file in self.files:
            for piece, table in file.pieces():
                self._pieces.append(piece)
                tables.append(_index_of(table))
                row_bytes.append(table.nbytes // max(len(table), 1))
                file.charged += pc.sum(pc.coalesce(table["charged"], table["cost"])).as_py() or 0.0
        self._starts = np.cumsum([0, *map(len, tables)])
        self._row_bytes = np.array([0, *row_bytes], np.int64)
        self.index = pa.concat_tables(tables or [_index_of(REPLY_SCHEMA.empty_table())])

    @property
    def warnings(self) -> list[Notice]:
        remedy = "Its intact parts were read. `judgemeter run` makes the lost calls again."
        return [
            Notice("store_damaged", f"{file.path} is damaged. {remedy}")
            for file in self.files
            if file.damaged
        ]

    def positions(self, keys: pa.Array) -> NDArray[np.int64]:
        """The position of each key's current reply, or -1. Answers beat failures; then the latest wins."""
        if not len(self.index):
            return np.full(len(keys), -1)
        ranks = [("failed", "ascending"), ("revision", "descending"), ("time", "descending")]
        order = pc.sort_indices(self.index.select([name for name, _ in ranks]).combine_chunks(), ranks)
        found = pc.index_in(keys, value_set=self.index["key"].combine_chunks().take(order))
        positions: NDArray[np.int64] = order.cast(pa.int64()).take(found).fill_null(-1).to_numpy()
        return positions

    def look_up(self, column: str, positions: NDArray[np.int64]) -> pa.ChunkedArray:
        """A column of the index for each position; null for -1."""
        return self.index[column].take(pa.array(positions, mask=positions < 0))

    def take(self, positions: NDArray[np.int64], columns: Sequence[str]) -> pa.Table:
        """The rows at `positions`, in that order; all null for -1. Only their pieces are read."""
        wanted = np.unique(positions[positions >= 0])
        bounds = np.searchsorted(wanted, self._starts)
        schema = pa.schema(map(REPLY_SCHEMA.field, columns))
        parts = [schema.empty_table()]
        for place in np.flatnonzero(np.diff(bounds)):
            rows = wanted[bounds[place] : bounds[place + 1]] - self._starts[place]
            parts.append(conform(self._pieces[place](schema.names), schema).take(rows))
        return pa.concat_tables(parts).take(pa.array(np.searchsorted(wanted, positions), mask=positions < 0))

    def sizes(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """About how many bytes each row takes in memory: the mean of its piece, or 0 for -1."""
        return self._row_bytes[np.searchsorted(self._starts, positions, "right")]

    def answered(self, positions: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Whether there is a reply that is not `failed`."""
        failed: NDArray[np.bool_] = self.look_up("failed", positions).fill_null(True).to_numpy()
        return ~failed

    def _first_rows(self, judge: str | None) -> NDArray[np.bool_]:
        """The rows of calls, as opposed to revisions of them."""
        first: NDArray[np.bool_] = self.index["revision"].to_numpy() == 0
        if judge is not None:
            first &= pc.equal(self.index["judge"].cast(pa.string()), judge).fill_null(False).to_numpy()
        return first

    def tokens(self, column: str, judge: str) -> int:
        """The input or output tokens of all the judge's calls, superseded and failed ones included."""
        return int(pc.sum(self.index[column].filter(self._first_rows(judge))).as_py() or 0)

    def estimated_cost(self) -> float:
        """What the budget counted, beyond `cost`, for attempts whose replies were lost."""
        costs, charged = (self.index[name].to_numpy() for name in ("cost", "charged"))
        known = self._first_rows(None) & (~np.isnan(costs) | self.index["failed"].to_numpy())
        return float(np.nansum(np.maximum(charged - np.nan_to_num(costs), 0)[known]))

    def cost(self, judge: str | None = None) -> float | None:
        """The cost of every call made, superseded ones included. None if any of those costs is unknown."""
        costs, times = (self.index[name].to_numpy() for name in ("cost", "time"))
        first = self._first_rows(judge)
        unpriced = first & np.isnan(costs) & ~self.index["failed"].to_numpy()
        # A revision has the same time as its reply, and may supply a cost that was unknown.
        later = ~self._first_rows(None) & ~np.isnan(costs) & np.isin(times, times[unpriced])
        if not np.isin(times[unpriced], times[later]).all():
            return None
        priced_later = later & (self.index["charged"].to_numpy() > 0)
        return float(np.nansum(costs[first | priced_later]))


def _index_of(table: pa.Table) -> pa.Table:
    # `take` makes a copy, so that these few columns do not keep a whole journal frame in memory.
    index = table.select(
        ["key", "time", "cost", "charged", "revision", "input_tokens", "output_tokens"]
    ).take(np.arange(len(table)))
    columns = {name: index[name] for name in index.column_names}
    columns |= {
        name: table[name].dictionary_encode() for name in ("judge", "reader", "model_served", "origin")
    }
    columns |= {"revision": index["revision"].fill_null(0), "failed": pc.equal(table["status"], "failed")}
    return pa.table(columns)
