"""The label table's `score` and `confidence` columns."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.spec.scale import Numbers, Scale, label_number
from judgemeter.tables.coded import Coded
from judgemeter.tables.schema import SCORE, SCORE_THRESHOLD


def has_floats(labels: pa.Table, name: str) -> bool:
    """Whether the column is there and holds floats. An extra field of the same name holds text."""
    return name in labels.column_names and pa.types.is_floating(labels[name].type)


def scored_criteria(labels: pa.Table) -> set[str]:
    if not has_floats(labels, SCORE):
        return set()
    return set(pc.unique(labels["criterion"].filter(pc.is_valid(labels[SCORE]))).to_pylist())


def floats_of(column: pa.ChunkedArray) -> Numbers:
    """A float column as an array, with NaN for null."""
    return np.asarray(column.fill_null(np.nan), float)


def with_score_texts(labels: Coded, scores: Numbers) -> Coded:
    """Each row's score as text, or its label if it has none, for telling a repeat from a conflict."""
    return labels.replaced_by(Coded.from_arrow(pa.array(scores).cast(pa.string())), ~np.isnan(scores))


def as_confidence(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column as floats if all of its values lie from 0 to 1, and otherwise unchanged."""
    if pa.types.is_floating(column.type):
        return column
    coded = Coded.from_arrow(column).trimmed()
    numbers = {text: label_number(text) for text in coded.counts()}
    if not all(number is not None and 0 <= number <= 1 for number in numbers.values()):
        return column
    return pa.chunked_array([pa.array(map(numbers.get, coded.texts), pa.float64()).take(coded.codes)])


def cut_scores(labels: pa.Table, scales: Mapping[str, Scale]) -> pa.Table:
    """Give each score the label that its rater's threshold makes of it.

    On a scale with a range, a score without a threshold has no label, whatever it had before.
    """
    scales = {name: scale for name, scale in scales.items() if scale.range or scale.has_threshold}
    if not scales or not has_floats(labels, SCORE):
        return labels
    scores = floats_of(labels[SCORE])
    rater, criterion, label = (Coded.from_arrow(labels[name]) for name in ("rater", "criterion", "label"))
    codes, texts = label.codes.astype(np.int32), list(label.texts)
    for name, scale in scales.items():
        scored = np.flatnonzero(criterion.where(name.__eq__) & ~np.isnan(scores))
        for code in np.unique(rater.codes[scored]):
            if scale.range or scale.cuts(rater.texts[code]):
                rows = scored[rater.codes[scored] == code]
                codes[rows] = scale.cut(scores[rows], rater.texts[code]).astype(np.int32) + len(texts) + 1
        texts += ["", *scale.labels]
    return labels.set_column(labels.column_names.index("label"), "label", Coded.of(codes, texts).to_arrow())


def exported_scores(labels: pa.Table, scales: Mapping[str, Scale]) -> pa.Table:
    """Cut the scores, and add each one's threshold, so that the file can be read back without a spec."""
    if not has_floats(labels, SCORE):
        return labels
    rater, criterion = (Coded.from_arrow(labels[name]) for name in ("rater", "criterion"))
    cuts = [
        " ".join(map(repr, scales[name].cuts(judge))) if name in scales else ""
        for name in criterion.texts
        for judge in rater.texts
    ]
    column = Coded.of(criterion.codes.astype(np.int32) * len(rater.texts) + rater.codes, cuts).to_arrow()
    column = pc.if_else(pc.is_valid(labels[SCORE]), column, None)
    return cut_scores(labels, scales).add_column(
        labels.column_names.index(SCORE) + 1, SCORE_THRESHOLD, column
    )
