"""Every stored reply of a run. A few bytes of each stay in memory, and the rest is read when it is needed."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.results.notice import Notice
from judgemeter.store.manifest import Slot
from judgemeter.store.reply_files import Piece, reply_files
from judgemeter.store.rows import RAW_KEY, REPLY_SCHEMA, arrow_keys, conform, raw_keys
from judgemeter.store.totals import TOTALLED, Totals
from judgemeter.tables.coded import Coded, Mask

# Replies' row numbers across all the files, with -1 for a call that has none.
Positions = NDArray[np.int32]

# The text columns that are kept in memory. Each has few distinct values.
_CODED = ("reader", "model_served", "origin")
# Keys are matched in parts of about this many, since a hash table takes over 100 bytes for each.
_KEYS_AT_ONCE = 1 << 15
_PARTS_AT_ONCE, _MOST_READINGS = 12, 6
_CANDIDATE = np.dtype([("key", RAW_KEY), ("time", float), ("revision", np.int32), ("position", np.int32)])
_ANSWERED, _PRICED, _FLAWLESS = 1, 2, 4


class Replies:
    def __init__(self, run: Path | None) -> None:
        self.files = reply_files(run) if run else []
        self._pieces: list[Piece] = []
        counts, row_bytes = [0], [0]
        flags: list[NDArray[np.uint8]] = []
        texts: dict[str, list[Coded]] = {name: [] for name in _CODED}
        for file in self.files:
            for piece, table in file.pieces():
                self._pieces.append(piece)
                counts.append(len(table))
                row_bytes.append(table.get_total_buffer_size() // max(len(table), 1))
                rows = table.select(["status", "cost", "charged", "problems", *_CODED]).combine_chunks()
                file.charged += pc.sum(pc.coalesce(rows["charged"], rows["cost"])).as_py() or 0.0
                flags.append(_flags_of(rows))
                for name, parts in texts.items():
                    parts.append(Coded.from_arrow(rows[name]))
        self._starts = np.cumsum(counts)
        self._row_bytes = np.array(row_bytes, np.int64)
        # Each of these ends in one more entry, which the position -1 selects.
        self._flags = np.concatenate([*flags, np.zeros(1, np.uint8)])
        self._texts = {name: Coded.joined([*parts, Coded.constant("", 1)]) for name, parts in texts.items()}

    def __len__(self) -> int:
        return int(self._starts[-1])

    @property
    def warnings(self) -> list[Notice]:
        remedy = "Its intact parts were read. `judgemeter run` makes the lost calls again."
        return [
            Notice("store_damaged", f"{file.path} is damaged. {remedy}")
            for file in self.files
            if file.damaged
        ]

    def positions(self, keys: pa.Array | pa.ChunkedArray) -> Positions:
        """The position of each key's current reply, or -1. Answers beat failures; then the latest wins."""
        positions = np.full(len(keys), -1, np.int32)
        if not len(self) or not len(keys):
            return positions
        wanted, parts = raw_keys(keys), min(len(self) // _KEYS_AT_ONCE + 1, 255)
        wanted_part = _part_of(wanted, parts)
        # A large run's rows are read for a few of the parts at a time.
        for some in np.array_split(np.arange(parts), min(parts // _PARTS_AT_ONCE + 1, _MOST_READINGS)):
            for part, rows in self._candidates(some.tolist(), parts):
                asked = np.flatnonzero(wanted_part == part)
                best = np.lexsort((-rows["time"], -rows["revision"], ~self.answered(rows["position"])))
                found = pc.index_in(arrow_keys(wanted[asked]), value_set=arrow_keys(rows["key"][best]))
                positions[asked] = np.append(rows["position"][best], -1)[found.fill_null(-1).to_numpy()]
        pa.default_memory_pool().release_unused()
        return positions

    def _candidates(self, some: list[int], parts: int) -> Iterator[tuple[int, NDArray[np.void]]]:
        """Each of these parts, with the rows whose keys fall in it."""
        pa.default_memory_pool().release_unused()
        found = {part: bytearray() for part in some}
        for start, table in zip(self._starts, self._columns(["key", "revision", "time"]), strict=False):
            rows, keys = np.empty(len(table), _CANDIDATE), raw_keys(table["key"])
            rows["key"], rows["position"] = keys, np.arange(start, start + len(table))
            rows["time"], rows["revision"] = (
                table["time"].to_numpy(),
                table["revision"].fill_null(0).to_numpy(),
            )
            own_part = _part_of(keys, parts)
            for part, own in found.items():
                own.extend(rows.take(np.flatnonzero(own_part == part)).tobytes())
        for part in some:
            yield part, np.frombuffer(found.pop(part), _CANDIDATE)

    def answered(self, positions: Positions) -> Mask:
        """Whether there is a reply that is not `failed`."""
        return self._has(_ANSWERED, positions)

    def priced(self, positions: Positions) -> Mask:
        """Whether there is a reply whose cost is known."""
        return self._has(_PRICED, positions)

    def unpriced(self) -> Positions:
        """Every answer that was stored without a cost, even if a later revision has one."""
        return np.flatnonzero(self._flags & (_ANSWERED | _PRICED) == _ANSWERED).astype(np.int32)

    def flawless(self, positions: Positions) -> Mask:
        """Whether there is a reply that was answered, and whose parser noted no problem."""
        return self._has(_FLAWLESS, positions)

    def _has(self, flag: int, positions: Positions) -> Mask:
        return np.asarray(self._flags[positions] & flag, bool)

    def texts(self, column: str, positions: Positions) -> Coded:
        """Each reply's `reader`, `model_served` or `origin`, which is empty where there is none."""
        return self._texts[column].take(positions)

    def read_by(self, reader: str, positions: Positions) -> Mask:
        """Whether there is a reply that the parser with this fingerprint has read."""
        return self.texts("reader", positions).where(reader.__eq__)

    def look_up(self, column: str, positions: Positions) -> pa.ChunkedArray:
        return self.take(positions, [column])[column]

    def take(self, positions: Positions, columns: Sequence[str]) -> pa.Table:
        """The rows at `positions`, in that order; all null for -1. Only their pieces are read."""
        # Replies are stored nearly in the order of their calls, which a stable sort is quick at.
        order = np.argsort(positions, kind="stable")
        wanted = positions[order]
        bounds = np.searchsorted(wanted, self._starts)
        schema = pa.schema(map(REPLY_SCHEMA.field, columns))
        parts = [schema.empty_table()]
        for place in np.flatnonzero(np.diff(bounds)):
            rows = wanted[bounds[place] : bounds[place + 1]] - self._starts[place]
            parts.append(conform(self._pieces[place](schema.names), schema).take(rows))
        back = np.empty_like(order)
        back[order] = np.arange(len(order)) - bounds[0]
        return pa.concat_tables(parts).take(pa.array(back, mask=positions < 0))

    def sizes(self, positions: Positions) -> NDArray[np.int64]:
        """About how many bytes each row takes in memory: the mean of its piece, or 0 for -1."""
        return self._row_bytes[np.searchsorted(self._starts, positions, "right")]

    @cached_property
    def totals(self) -> Totals:
        return Totals(self._columns(TOTALLED))

    def _columns(self, names: Sequence[str]) -> Iterator[pa.Table]:
        """These columns of every row, a piece at a time."""
        schema = pa.schema(map(REPLY_SCHEMA.field, names))
        return (conform(piece(schema.names), schema).combine_chunks() for piece in self._pieces)


def _part_of(keys: NDArray[np.void], parts: int) -> NDArray[np.uint8]:
    """Keys are hashes, so their first byte splits them about evenly."""
    return np.asarray(keys.view(np.uint8)[:: RAW_KEY.itemsize] % parts, np.uint8)


def _flags_of(rows: pa.Table) -> NDArray[np.uint8]:
    answered = np.asarray(pc.not_equal(rows["status"], "failed").fill_null(False), bool)
    priced = np.asarray(pc.is_valid(rows["cost"]), bool)
    flawless = np.array(pc.equal(rows["status"], "answered").fill_null(False), bool)
    problems = rows["problems"].combine_chunks()
    flawless[pc.list_parent_indices(problems).filter(pc.list_flatten(problems).is_valid()).to_numpy()] = False
    return np.asarray(_ANSWERED * answered + _PRICED * priced + _FLAWLESS * flawless, np.uint8)


def positions_of(judge: str, slots: Sequence[Slot], positions: Positions) -> Positions:
    """Given the positions of every call of a run, those of one judge's calls."""
    return positions.reshape(-1, len(slots))[:, [slot.judge == judge for slot in slots]].ravel()
