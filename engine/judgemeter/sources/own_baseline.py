"""Notices a gate's baseline that is one of the very sources it is compared with."""

import filecmp
from collections.abc import Sequence
from pathlib import Path

from judgemeter.store.reply_files import REPLIES
from judgemeter.tables.formats.records import TableLike, path_of


def is_among(baseline: TableLike, sources: Sequence[TableLike]) -> bool:
    """Whether the baseline is one of the sources, under any spelling of its path, or is a copy of a run."""
    old = path_of(baseline)
    return any(
        source is baseline or (old is not None and (new := path_of(source)) is not None and _same(old, new))
        for source in sources
    )


def _same(old: Path, new: Path) -> bool:
    """Two label files may be equal by merit. Two runs never are, because each call's latency is stored."""
    if old.samefile(new):
        return True
    mine, theirs = (sorted((folder / REPLIES).glob("[!.]*")) for folder in (old, new))
    return bool(mine) and len(mine) == len(theirs) and all(map(_same_bytes, mine, theirs))


def _same_bytes(one: Path, other: Path) -> bool:
    return filecmp.cmp(one, other, shallow=False)
