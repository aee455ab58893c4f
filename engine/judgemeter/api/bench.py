"""`bench`: each judge's throughput, latency and cost, and what its money buys."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from judgemeter.analysis.bench import advice, with_agreement
from judgemeter.api.page_file import PagePath, check_page_path, write_page
from judgemeter.errors import InputError
from judgemeter.results.bench import Bench
from judgemeter.results.wording import ENTRIES, ITEMS
from judgemeter.runner.measure import measure
from judgemeter.runner.options import check_max_cost
from judgemeter.sources.overwriting import check_outputs
from judgemeter.spec.load import SpecLike, load_spec
from judgemeter.tables.formats.records import TableLike, name_of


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
    check_outputs([html], [items], spec=own)
    result, verdicts, people = measure(own, items, sample, concurrency, max_cost, progress)
    judges = with_agreement(result.judges, verdicts, people)
    source = f"{own.place} on a sample of {own.items.path if items is None else name_of(items)}"
    result = replace(result, judges=judges, advice=advice(judges, verdicts, people) or None)
    result = replace(result, _source=source, _unit=ENTRIES if own.items.each else ITEMS)
    if html is not None:
        write_page(html, result.to_html())
    return result
