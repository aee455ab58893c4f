"""The items that no judge of a cascade was sure of, for people to label."""

import pyarrow.compute as pc

from judgemeter.errors import InputError
from judgemeter.labelling.tasks import items_to_label
from judgemeter.results.notice import Notice
from judgemeter.sources.load import load_sources
from judgemeter.sources.runs import stored_items
from judgemeter.spec.model import Spec
from judgemeter.store.reader import is_run
from judgemeter.tables.formats.records import TableLike, path_of, read_rows
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.schema import LOW_CONFIDENCE, RATER_ROLE, SAMPLE_FIELDS

_NO_SAMPLE = (
    "These are the hard items, so their labels are no random sample. Keep them out of [humans], where they "
    "would bias the figures."
)


def left_to_people(spec: Spec, source: TableLike | None) -> tuple[dict[str, FileRow], list[Notice]] | None:
    """The items that a run or its export left to people. Returns None for any other source."""
    path = path_of(source)
    if path is None or not path.exists():
        return None
    if not is_run(path):
        first = next(read_rows(path), None)
        if first is None or not {RATER_ROLE, "rater", "outcome"} <= {*first.rows[0]}:
            return None
    dataset = load_sources(path)
    labels = dataset.labels
    left = (
        labels.filter(pc.equal(labels["detail"], LOW_CONFIDENCE))
        if "detail" in labels.column_names
        else labels[:0]
    )
    if not len(left):
        raise InputError(
            f"No cascade in {path} left an item to people. To label other items, draw a `sample`."
        )
    ids, id_field = pc.unique(left["item_id"]).to_pylist(), spec.items.id or "item_id"
    stored = stored_items(dataset, ids)
    rows, notices = items_to_label(
        spec, [{id_field: item} | _unweighted(stored.get(item, {})) for item in ids]
    )
    return {item: _unweighted(row) for item, row in rows.items()}, [
        *notices,
        Notice("hard_items", _NO_SAMPLE),
    ]


def _unweighted(row: FileRow) -> FileRow:
    """A sample's weights do not hold for a part of it that was chosen by its verdicts."""
    return {name: cell for name, cell in row.items() if name not in SAMPLE_FIELDS}
