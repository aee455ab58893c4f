"""`export`: a run's label table, or some of its items, as a file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

import pyarrow as pa

from judgemeter.api.source_options import takes_source_options
from judgemeter.errors import InputError
from judgemeter.results.exported import Exported
from judgemeter.sources.computed.export import export_with_computed
from judgemeter.sources.load import as_sources, load_sources
from judgemeter.sources.options import SourceOptions, as_list
from judgemeter.sources.overwriting import check_outputs
from judgemeter.sources.runs import stored_items
from judgemeter.spec.derive import Derivation
from judgemeter.store.label_rows import StoredRun
from judgemeter.store.reader import run_warnings
from judgemeter.tables.formats.write import table_format, write_table


@takes_source_options
def export(
    run: str | os.PathLike[str],
    file: str | os.PathLike[str],
    *,
    at_least: int | None = None,
    disputed: bool = False,
    errors: bool = False,
    criterion: str | None = None,
    rater: Sequence[str] | str | None = None,
    **options: Unpack[SourceOptions],
) -> Exported:
    """Write a run's label table as .parquet, .csv or .jsonl.

    With `at_least` or `disputed` it writes items in place of labels, ready for `label`, and `run` may also be
    a label file.

    Args:
        run: A run directory.
        file: Where to write. Its name gives the format.
        at_least: Write the items that this many judges flag, or more, of those that every judge scored.
        disputed: Write the items on which the judges differ, the widest dispute first.
        errors: Write each verdict that differs from people's label, with the item, their note and the judge's
            rationale. A rubric's `examples` reads this file. Like `disputed`, it leaves out held-out items.
        criterion: Choose items by this criterion. By default a dispute on any criterion counts.
        rater: Choose items by these judges only.
    """
    path = Path(file)
    table_format(path)
    check_outputs([path], [*as_sources(run), options.get("items")], spec=options.get("spec"))
    if errors and (at_least is not None or disputed):
        raise InputError("--errors cannot be combined with --at-least or --disputed. Export each on its own.")
    if at_least is not None or disputed or errors:
        # The analysis is slow to import, and an export of labels does not need it.
        from judgemeter.analysis import settings
        from judgemeter.analysis.report import build, queue
        from judgemeter.analysis.report.errors import error_rows
        from judgemeter.labelling.error_file import write_errors

        sources = as_sources(run)
        dataset = load_sources(sources, options)
        panels = build.chosen_panels(
            dataset, settings.Settings(tuple(as_list(rater)), tuple(as_list(criterion)))
        )
        warnings = [*build.held_out_notices(panels)] if disputed or errors else []
        if errors:
            # A derived label's errors are those of its parts, and it cannot be an example for a judge.
            derived = {one.criterion for one in dataset.facts_of(Derivation)} - {criterion}
            asked = [panel for name, panel in panels.items() if name not in derived]
            found = error_rows(dataset, asked, stored_items)
            write_errors(found, path)
            return Exported(file=str(path), holds="errors", rows=len(found), warnings=warnings)
        items = queue.item_table(dataset, queue.chosen_items(list(panels.values()), at_least, disputed))
        write_table([items], path)
        return Exported(file=str(path), holds="items", rows=len(items), warnings=warnings)
    choices = {"criterion": criterion, "rater": rater, **options}
    for name in filter(choices.get, choices):
        raise InputError(
            f"--{name} chooses items. Add --at-least K, --disputed or --errors, or leave it out."
        )
    stored, rows = StoredRun(Path(run)), 0

    def tables() -> Iterator[pa.Table]:
        nonlocal rows
        for table in export_with_computed(stored, Path(run)):
            rows += len(table)
            yield table

    write_table(tables(), path)
    return Exported(file=str(path), holds="labels", rows=rows, warnings=run_warnings(stored))
