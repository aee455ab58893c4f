"""The figures that end a run. They are kept in its directory, since loading Numba alone takes a second."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from judgemeter.blocks.text import Block, Grid, PageOnly, Table, TextBlock
from judgemeter.store.cache import CacheEntry, stored_content

_KINDS = {kind.__name__: kind for kind in get_args(TextBlock)}


def closing_figures(run: Path, before_computing: Callable[[], None]) -> list[TextBlock]:
    content = stored_content(run)
    entry = CacheEntry(run, "figures", (str(run), content))
    if (stored := entry.read()) is not None:
        return [_block(kind, fields) for kind, fields in stored]
    before_computing()
    blocks = [block for block in _computed(run) if not isinstance(block, PageOnly)]
    # Another command may have written to the run meanwhile.
    if content is not None and content == stored_content(run):
        entry.write([(type(block).__name__, asdict(block)) for block in blocks])
    return blocks


def _computed(run: Path) -> Iterable[Block]:
    from judgemeter.api.report import report
    from judgemeter.render.report import report_blocks

    return report_blocks(report(run, brief=True), brief=True)


def _block(kind: str, fields: dict[str, Any]) -> TextBlock:
    if _KINDS[kind] is Grid:
        return Grid([Table(**table) for table in fields["tables"]])
    block: TextBlock = _KINDS[kind](**fields)
    return block
