"""`run`: judge every item."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack

from judgemeter.results.run import Progress, RunResult
from judgemeter.results.wording import ENTRIES, ITEMS
from judgemeter.runner import session
from judgemeter.runner.loop import run_blocking
from judgemeter.runner.options import Options
from judgemeter.spec.load import SpecLike, load_spec
from judgemeter.store.shard import Shard
from judgemeter.tables.formats.records import TableLike


class RunOptions(TypedDict, total=False):
    items: TableLike | None
    limit: int | None
    max_cost: float | None
    shard: str | None
    until_width: float | None
    workers: int | None
    ray: str | bool | None
    batch: bool
    wait: bool
    resubmit: bool
    keep_going: bool
    same_judge: Sequence[str] | str
    progress: Callable[[Progress], None] | None


def run(spec: SpecLike, out: str | os.PathLike[str], **options: Unpack[RunOptions]) -> RunResult:
    """Judge the items into the run directory `out`. Called again, it sends only what is missing or failed.

    It has an event loop of its own, so it also works inside a running one. A run that stops early does not
    raise: see `complete` and `stops` on the result.

    Args:
        spec: The path of a spec, or a mapping with a spec's keys.
        out: The run directory.
        items: In place of the spec's file: a path, an Arrow table, a pandas or Polars frame, or dicts.
        limit: Judge only this many items, from the start.
        max_cost: Dollars that the run directory may cost in all.
        shard: "I/N": judge part I of N, with 1/N of every limit and of the budget.
        until_width: Judge in random order, until every flag rate's interval is this narrow.
        workers: Processes that send calls.
        ray: True, or a cluster's address, to send calls from Ray actors.
        batch: Use the provider's Batch API.
        wait: With `batch`, False returns once the batches are submitted.
        resubmit: Repeat the calls of batches that cannot be found. They may be paid for twice.
        same_judge: Judges whose new address, or changed function file, is still the same judge. The run
            records this, for this change only.
        keep_going: Do not stop a judge whose replies are all truncated or unparseable.
        progress: Called about twice a second with each judge's progress.
    """
    return run_blocking(lambda: run_async(spec, out, **options))


async def run_async(
    spec: SpecLike,
    out: str | os.PathLike[str],
    *,
    items: TableLike | None = None,
    limit: int | None = None,
    max_cost: float | None = None,
    shard: str | None = None,
    until_width: float | None = None,
    workers: int | None = None,
    ray: str | bool | None = None,
    batch: bool = False,
    wait: bool = True,
    resubmit: bool = False,
    keep_going: bool = False,
    same_judge: Sequence[str] | str = (),
    progress: Callable[[Progress], None] | None = None,
) -> RunResult:
    """`run` on the caller's asyncio loop. If cancelled, it first stores the calls in flight."""
    options = Options(
        limit=limit,
        max_cost=max_cost,
        shard=Shard() if shard is None else Shard.parse(shard),
        until_width=until_width,
        workers=workers,
        ray="" if ray is True else ray or None,
        batch=batch,
        wait=wait,
        resubmit=resubmit,
        keep_going=keep_going,
        same_judge=(same_judge,) if isinstance(same_judge, str) else tuple(same_judge),
    )
    own = load_spec(spec)
    result = await session.run(own, Path(out), items, options, progress)
    return replace(result, _unit=ENTRIES if own.items.each else ITEMS)
