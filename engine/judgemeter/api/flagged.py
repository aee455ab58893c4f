"""The items at a level of consensus, or the disputed ones, as an items file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import pyarrow as pa

from judgemeter.analysis.report.build import chosen_panels
from judgemeter.analysis.report.queue import chosen_items
from judgemeter.analysis.report.settings import Settings
from judgemeter.errors import InputError
from judgemeter.sources.load import Source, as_sources, load_sources
from judgemeter.sources.options import SourceOptions
from judgemeter.tables.arguments import as_list
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.formats.records import path_of
from judgemeter.tables.items.seal import SAMPLE_COLUMNS
from judgemeter.tables.labels.stack import merge_items
from judgemeter.tables.write import table_format, write_table


def export_items(
    source: Source | Sequence[Source],
    file: str | os.PathLike[str],
    *,
    at_least: int | None = None,
    disputed: bool = False,
    criterion: str | None = None,
    rater: Sequence[str] | str | None = None,
    **options: Unpack[SourceOptions],
) -> int:
    """Write the chosen items without any verdict, so that people can label them blind.

    The arguments are those of `export`. `at_least` looks only at items that every judge scored.

    Returns:
        The number of items written.
    """
    if at_least is None and not disputed:
        raise InputError("Say which items to write: --at-least K, --disputed or both.")
    path, sources = Path(file), as_sources(source)
    table_format(path)
    for read in map(path_of, [*sources, options.get("items")]):
        if read is not None and read.resolve() == path.resolve():
            raise InputError(f"{path} is being read, and would be lost. Choose another name.")
    dataset = load_sources(sources, options)
    panels = chosen_panels(dataset, Settings(tuple(as_list(rater)), tuple(as_list(criterion))))
    ids = chosen_items(list(panels.values()), at_least, disputed)
    write_table([_items(dataset, ids)], path)
    return len(ids)


def _items(dataset: Dataset, ids: list[str]) -> pa.Table:
    wanted = pa.table({"item_id": pa.array(ids, pa.string())})
    known = dataset.items.select([name for name in dataset.items.column_names if not name.startswith("len(")])
    # The wanted ids come first, in their order.
    table = merge_items([wanted, dataset.texts.items(ids) if dataset.texts and ids else known])
    # A sample's weights do not hold for a part of it that was chosen by its verdicts.
    stale = {*SAMPLE_COLUMNS, dataset.design.sample_weight}
    return table.select([name for name in table.column_names if name not in stale]).slice(0, len(ids))
