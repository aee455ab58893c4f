"""Writes the items that enough judges flag, or on which they disagree, as an items file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from judgemeter.analysis.report.build import chosen_panels
from judgemeter.analysis.report.queue import chosen_items, item_table
from judgemeter.analysis.report.settings import Settings
from judgemeter.errors import InputError
from judgemeter.sources.load import Source, as_sources, load_sources
from judgemeter.sources.options import SourceOptions
from judgemeter.sources.overwriting import check_outputs
from judgemeter.tables.arguments import as_list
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
    check_outputs([path], [*sources, options.get("items")])
    dataset = load_sources(sources, options)
    panels = chosen_panels(dataset, Settings(tuple(as_list(rater)), tuple(as_list(criterion))))
    ids = chosen_items(list(panels.values()), at_least, disputed)
    write_table([item_table(dataset, ids)], path)
    return len(ids)
