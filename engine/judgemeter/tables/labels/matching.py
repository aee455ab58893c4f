"""Warns of ids that do not match between files, and suggests why."""

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import excerpt
from judgemeter.results.notice import Notice
from judgemeter.tables.cells import listed

# What spreadsheets and data frames do to ids, and a pattern that removes the difference.
_ID_CHANGES = (
    ("leading zeros", r"^0+(.)", r"\1"),
    ('a trailing ".0"', r"\.0+$", ""),
    ('leading zeros and a trailing ".0"', r"^0*(\d+?)(\.0+)?$", r"\1"),
)


def unmatched_ids(
    ids: pa.ChunkedArray | list[str], name: str, others: pa.ChunkedArray | list[str], other_name: str
) -> list[Notice]:
    """A warning that counts and shows the `ids` that are not among `others`, if there are any."""
    mine, theirs = (pa.chunked_array([x], pa.string()) if isinstance(x, list) else x for x in (ids, others))
    lost = mine.filter(pc.invert(pc.is_in(mine, theirs)))
    if not len(lost):
        return []
    some = listed(lost[:5].to_pylist()) + (", ..." if len(lost) > 5 else "")
    message = f"{len(lost):,} of {len(ids):,} item ids in {name} are not in {other_name}: {some}."
    return [Notice("unmatched_ids", message + _hint(lost, theirs))]


def _hint(lost: pa.ChunkedArray, others: pa.ChunkedArray) -> str:
    tries = [
        (what, *(pc.replace_substring_regex(ids, pattern, put) for ids in (lost, others)))
        for what, pattern, put in _ID_CHANGES
    ]
    tries.append(("letter case", pc.utf8_lower(lost), pc.utf8_lower(others)))
    what, found = max(((what, pc.index_in(a, b)) for what, a, b in tries), key=lambda t: -t[1].null_count)
    count = len(found) - found.null_count
    if not count:
        return ""
    mine, theirs = lost.filter(found.is_valid())[0].as_py(), others[found.drop_null()[0].as_py()].as_py()
    return (
        f' {count:,} differ only by {what}, as "{excerpt(mine)}" and "{excerpt(theirs)}" do. '
        "Ids are matched as typed: save the column as text in both files."
    )
