"""`bench`: each judge's throughput, latency and cost, and what its money buys."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.analysis.report.build import chosen_panels
from judgemeter.analysis.report.settings import Settings
from judgemeter.analysis.sections import calibration
from judgemeter.api.page_file import PagePath, check_page_path, write_page
from judgemeter.errors import InputError
from judgemeter.results.bench import Bench, JudgeBench
from judgemeter.results.notice import Notice
from judgemeter.runner.calls.calls import Calls, Numbers, lanes_of
from judgemeter.runner.calls.intake import Intake
from judgemeter.runner.calls.preflight import check_judges
from judgemeter.runner.limits.spending import check_prices_known
from judgemeter.runner.loop import run_blocking
from judgemeter.runner.measure import Pass, measure
from judgemeter.runner.options import check_max_cost
from judgemeter.runner.send.api_keys import read_keys
from judgemeter.spec.load import SpecLike, load_spec
from judgemeter.spec.model import Spec
from judgemeter.store.shard import item_hashes
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.formats.records import TableLike
from judgemeter.tables.labels.read import read_humans
from judgemeter.tables.labels.stack import stack
from judgemeter.tables.schema import LABEL_SCHEMA
from judgemeter_stats import Estimate


def bench(
    spec: SpecLike,
    *,
    items: TableLike | None = None,
    sample: int = 100,
    concurrency: Sequence[int] = (),
    max_cost: float | None = None,
    progress: Callable[[str], None] | None = None,
    html: PagePath | None = None,
) -> Bench:
    """Measure each judge alone on the same sample. The calls are paid for, and their replies are not stored.

    Args:
        spec: The path of a spec, or a mapping with a spec's keys.
        items: In place of the spec's file: a path, an Arrow table, a pandas or Polars frame, or dicts.
        sample: How many items, drawn at random; those that people have labelled go first.
        concurrency: Judge the sample once at each of these. Default: once, at the provider's own.
        max_cost: Dollars that the benchmark may cost.
        progress: Called with a line of text before each pass.
        html: Also write the result as a page.
    """
    if sample < 1 or not all(1 <= level <= 16_384 for level in concurrency):
        raise InputError("--sample must be 1 or more, and each --concurrency from 1 to 16384.")
    check_max_cost(max_cost)
    check_page_path(html)
    own = load_spec(spec)
    intake = Intake(own, items, "bench")
    check_judges(own, batch=False)
    if max_cost is not None:
        check_prices_known(own)
    people = read_humans(own)
    with closing(Calls(own, None)) as calls:
        run_blocking(partial(intake.read, calls))
        chosen = _sample(calls, people, sample)
        work = partial(_passes, own, calls, calls.of_items(chosen), concurrency, max_cost, progress)
        passes = run_blocking(work)
    sizes = np.frombuffer(calls.sizes, np.int64)
    kappas = _kappas(own, passes, people)
    judges = {
        name: _judge(own_passes, sum(slot.judge == name for slot in calls.slots), sizes, kappas.get(name))
        for name, own_passes in passes.items()
    }
    every = [one for own_passes in passes.values() for one in own_passes]
    costs = [one.cost for one in every]
    warnings = [*intake.warnings, *people.warnings]
    if any(one.throughput.calls < 2 * one.throughput.concurrency for one in every):
        message = (
            "The sample fills some passes less than twice, so they understate calls a second. Raise --sample."
        )
        warnings.append(Notice("small_sample", message))
    result = Bench(
        items=len(chosen),
        dataset_items=len(calls.ids),
        cost=None if None in costs else sum(filter(None, costs), 0.0),
        judges=_with_frontier(judges),
        stops=list(dict.fromkeys(stop for one in every for stop in one.stops)),
        warnings=warnings,
    )
    if html is not None:
        write_page(html, result.to_html())
    return result


def _sample(calls: Calls, people: Dataset, size: int) -> Numbers:
    labelled = set(people.labels["item_id"].unique().to_pylist())
    order = np.lexsort(
        (item_hashes(calls.ids, "order"), np.array([item not in labelled for item in calls.ids]))
    )
    chosen: Numbers = order[np.frombuffer(calls.sizes, np.int64)[order] > 0][:size]
    if not len(chosen):
        raise InputError("There is no item to judge, so there is nothing to measure.")
    return chosen


async def _passes(
    spec: Spec,
    calls: Calls,
    numbers: Numbers,
    levels: Sequence[int],
    budget: float | None,
    progress: Callable[[str], None] | None,
) -> dict[str, list[Pass]]:
    keys = read_keys(spec, lanes_of(spec))
    passes: dict[str, list[Pass]] = {judge: [] for judge in spec.judges}
    for judge, done in passes.items():
        own = calls.by_judges(numbers, [judge])
        for level in list[int | None](levels) or [None]:
            if progress:
                progress(f"{judge}: {len(own):,} calls{f' at concurrency {level}' if level else ''}")
            done.append(await measure(spec, calls, own, keys, level, budget))
            if budget is not None:
                budget -= pc.sum(done[-1].replies["charged"]).as_py() or 0.0
            if done[-1].stops:
                break
    return passes


def _judge(
    passes: list[Pass], calls_an_item: int, sizes: Numbers, kappa: dict[str, Estimate] | None
) -> JudgeBench:
    best = max(passes, key=lambda one: one.throughput.calls_per_second)
    # From the first pass, since later ones repeat its prompts and may be served from a prompt cache.
    first, asked = passes[0], int(np.count_nonzero(sizes))
    answered = len(first.answered)
    an_item = first.cost / answered * calls_an_item if answered and first.cost is not None else None
    return JudgeBench(
        **asdict(best.throughput),
        cost_per_1000_items=None if an_item is None else 1000 * an_item,
        dataset_seconds=asked * calls_an_item / best.steady_rate if best.steady_rate else None,
        dataset_cost=None if an_item is None else asked * an_item,
        sweep=[one.throughput for one in passes],
        kappa=kappa,
    )


def _kappas(spec: Spec, passes: dict[str, list[Pass]], people: Dataset) -> dict[str, dict[str, Estimate]]:
    rows = [
        (row["item_id"], judge, criterion, "llm", 1, "original", label, "ok")
        for judge, own in passes.items()
        for row in own[0].answered.to_pylist()
        if row["labels"] and row["trial"] == 1 and not row["swapped"]
        for criterion, label in zip(spec.criteria, row["labels"], strict=True)
        if label is not None
    ]
    if not rows or not len(people.labels):
        return {}
    labels = pa.table(dict(zip(LABEL_SCHEMA.names, zip(*rows, strict=True), strict=True)), LABEL_SCHEMA)
    judged = Dataset(labels, pa.table({"item_id": labels["item_id"].unique()}), spec.scales)
    kappas: dict[str, dict[str, Estimate]] = {}
    for criterion, panel in chosen_panels(stack([judged, people]), Settings()).items():
        for judge, found in calibration.calibrate_judges(panel).items():
            if judge in passes:
                kappas.setdefault(judge, {})[criterion] = found.kappa
    return kappas


def _with_frontier(judges: dict[str, JudgeBench]) -> dict[str, JudgeBench]:
    """With several criteria, the mean of their kappas counts."""
    points = {}
    for name, judge in judges.items():
        values = [kappa.value for kappa in (judge.kappa or {}).values() if kappa.value is not None]
        if values and judge.cost_per_1000_items is not None:
            points[name] = (judge.cost_per_1000_items, float(np.mean(values)))
    for name, (cost, kappa) in points.items():
        beaten = any(c <= cost and k >= kappa and (c, k) != (cost, kappa) for c, k in points.values())
        judges[name] = replace(judges[name], frontier=not beaten)
    return judges
