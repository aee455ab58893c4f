"""Runs the resampling kernel, on several threads when the job is large enough."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ._arrays import Array
from ._units import Units

_DRAWS_PER_THREAD = 2_000_000  # a few milliseconds: less does not repay starting a thread


def thread_count() -> int:
    """NUMBA_NUM_THREADS, or else the cores that this process may use."""
    asked = os.environ.get("NUMBA_NUM_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def gamma_totals(units: Units, resamples: int, seed: int, stream: int = 0) -> Array:
    """Totals by resamples, each unit weighted by a Gamma draw. Streams of one seed are independent."""
    from ._kernel import LANES, resample

    width, blocks = units.features.shape[1], -(-resamples // LANES)
    words = np.random.PCG64([seed, stream]).random_raw(blocks * LANES // 2 + 1).view(np.uint32)
    sizes = np.diff(units.group_ends, prepend=0)
    targets = np.add.reduceat(units.shapes, units.group_ends - sizes) * units.fixed
    amounts = np.column_stack([units.features, np.repeat(units.fixed, sizes)]).astype(np.float32)
    unit, feature = np.nonzero(amounts)
    inputs = (
        units.shapes.astype(np.float32),
        np.searchsorted(unit, np.arange(len(amounts) + 1)).astype(np.int64),
        feature.astype(np.uint32),
        amounts[unit, feature],
        units.group_ends.astype(np.int64),
        targets.astype(np.float32),
        words[0],
        words[2:].reshape(blocks, LANES),
    )
    out = np.zeros((width, blocks * LANES), np.float32)

    def run(first: int, last: int) -> None:
        resample(*inputs, first, last, _aligned(width + 1, LANES), _aligned(2, 2 * LANES), out)

    threads = min(thread_count(), blocks, len(amounts) * resamples // _DRAWS_PER_THREAD)
    if threads < 2:
        run(0, blocks)
    else:
        # The pool ends with the call, so a forked child inherits no dead threads.
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run, range(blocks), range(1, blocks + 1)))
    return out[:, :resamples]


def _aligned(rows: int, columns: int) -> Array:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    room = np.zeros(rows * columns + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + rows * columns].reshape(rows, columns)
