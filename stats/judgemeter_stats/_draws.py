"""Runs the resampling kernel, on several threads when the job is large enough."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from math import prod

import numpy as np

from ._arrays import Array
from ._units import Units

_DRAWS_PER_THREAD = 2_000_000  # a few milliseconds: less does not repay starting a thread
_KEPT_BYTES = 12 << 20  # for each stream; memory is taken only as rows are filled
_SMALL_TABLE = 64
_SMALL_SHAPE = 8


def thread_count() -> int:
    """NUMBA_NUM_THREADS, or else the cores that this process may use."""
    asked = os.environ.get("NUMBA_NUM_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class _Stream:
    """The keys of one random stream, and some of the draws already made from it.

    A report by strata resamples hundreds of small tables with one seed. A unit's draws depend only on its
    position and shape, and small shapes recur, so their draws are kept. A kept row is never changed, and
    is listed only when it is complete, so threads need no lock.
    """

    def __init__(self, seed: int, stream: int, blocks: int) -> None:
        from ._kernel import LANES, ROOM

        words = np.random.PCG64([seed, stream]).random_raw(blocks * LANES // 2 + 1).view(np.uint32)
        self.unit_seed, self.lanes = words[0], words[2:].reshape(blocks, LANES)
        self.kept = _aligned(_KEPT_BYTES // (4 * blocks * ROOM), blocks, ROOM)
        self.known: dict[tuple[int, float], int] = {}
        self._free = iter(range(len(self.kept)))
        self._used = False

    def places(self, shapes: Array) -> tuple[Array, Array, dict[tuple[int, float], int]]:
        """Each unit's row of `kept` or -1, whether it is drawn already, and what `known` is to gain."""
        slots, drawn, new = np.full(len(shapes), -1, np.int64), np.zeros(len(shapes), bool), {}
        recurs, self._used = self._used, True  # a seed that is used once is not worth the memory
        for key in enumerate(shapes.tolist() if recurs and len(shapes) <= _SMALL_TABLE else ()):
            unit, shape = key
            if key in self.known:
                slots[unit], drawn[unit] = self.known[key], True
            elif shape < _SMALL_SHAPE and shape % 1:  # whole shapes are quick to draw
                slot = next(self._free, None)
                if slot is not None:
                    slots[unit] = new[key] = slot
        return slots, drawn, new


_stream = lru_cache(maxsize=3)(_Stream)  # a figure uses up to three streams of its seed


def gamma_totals(units: Units, resamples: int, seed: int, stream: int = 0) -> Array:
    """Totals by resamples, each unit weighted by a Gamma draw. Streams of one seed are independent."""
    from ._kernel import LANES, ROOM, resample

    (count, width), blocks = units.features.shape, -(-resamples // LANES)
    source, shapes = _stream(seed, stream, blocks), units.shapes.astype(np.float32)
    slots, drawn, new = source.places(shapes)
    unit, feature = np.divmod(np.flatnonzero(units.features != 0).astype(np.int64, copy=False), width)
    targets = np.add.reduceat(units.shapes, np.concatenate([[0], units.group_ends[:-1]])) * units.fixed
    inputs = (
        shapes,
        unit.searchsorted(np.arange(count + 1)).astype(np.int64, copy=False),
        feature,
        units.features[unit, feature].astype(np.float32),
        units.group_ends.astype(np.int64),
        targets.astype(np.float32),
        source.unit_seed,
        source.lanes,
        source.kept,
        slots,
        drawn,
    )
    out = np.zeros((width, blocks, LANES), np.float32)

    def run(first: int, last: int) -> None:
        work = _aligned(width + 4, ROOM)
        work.fill(0)
        resample(*inputs, first, last, work[3:], work[:3], out)

    shares = min(blocks, count * resamples // _DRAWS_PER_THREAD)
    if shares < 2 or thread_count() < 2:
        run(0, blocks)
    else:
        # The pool ends with the call, so a forked child inherits no dead threads.
        with ThreadPoolExecutor(min(shares, thread_count())) as pool:
            list(pool.map(run, range(blocks), range(1, blocks + 1)))
    source.known.update(new)
    return out.reshape(width, -1)[:, :resamples]


def _aligned(*shape: int) -> Array:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    size = prod(shape)
    room = np.empty(size + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + size].reshape(shape)
