"""A judge's agreement with other raters at each level of the confidence that it states."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.rows import groups, narrow
from judgemeter.analysis.panel.sampling import Index, categories, places
from judgemeter.analysis.sections.section import Inputs, View, detailed_judges, shown_name
from judgemeter.blocks.cells import cell, plain
from judgemeter.blocks.text import Block, Heading, table
from judgemeter.results.criterion import ConfidenceBand, CriterionReport
from judgemeter.results.wording import percent
from judgemeter.spec.scale import Mask, label_number

MOST_BANDS = 5
_OTHER = "other"


def compute(inputs: Inputs) -> dict[str, tuple[ConfidenceBand, ...]] | None:
    """Covers each judge that gave a `confidence` and can be compared with other judges or people."""
    dataset, panel = inputs.dataset, inputs.panel
    if "confidence" not in dataset.labels.column_names:
        return None
    if len(panel.peers) < 2 and not panel.humans:
        return None
    rows = dataset.labels.select(["item_id", "rater", "trial", "order", "confidence"])
    rows = rows.filter(pc.equal(dataset.labels["criterion"], panel.criterion)).drop_null()
    rows = rows.filter(pc.and_(pc.equal(rows["trial"], 1), pc.equal(rows["order"], "original")))
    (raters, rater_names), row_items = narrow(rows["rater"]), places(rows["item_id"], panel.item_ids)
    by_rater = dict(zip(rater_names.to_pylist(), groups(raters, len(rater_names)), strict=True))
    found, stated_in_rows = {}, rows["confidence"].combine_chunks()
    for judge in filter(by_rater.__contains__, panel.primaries):
        items, judged = row_items[by_rater[judge]], panel.codes[judge] >= 0
        stated, names = _bands(pa.chunked_array([stated_in_rows.take(by_rater[judge])]))
        band = np.full(panel.size, -1)
        band[items[items >= 0]] = stated[items >= 0]
        members = {name: (band == code) & judged for code, name in enumerate(names)}
        if bands := tuple(_band(panel, judge, name, among) for name, among in members.items() if among.any()):
            found[judge] = bands
    return found or None


def _bands(column: pa.ChunkedArray) -> tuple[Index, list[str]]:
    """Each row's band, and the bands' names. Numbers are cut at quantiles; words are sorted by frequency."""
    codes, values = categories(pc.utf8_lower(pc.utf8_trim_whitespace(column.cast(pa.string()))))
    texts, counts = values.to_pylist(), np.bincount(codes, minlength=len(values))
    numbers = np.array([label_number(text.removesuffix("%")) for text in texts], dtype=float)
    known = ~np.isnan(numbers)
    if not known.any() or counts[known].sum() < counts.sum() / 2:
        rank = np.argsort(np.argsort(-counts, kind="stable"))
        names = [texts[code] or "(blank)" for code in np.argsort(rank)[:MOST_BANDS]]
        return np.minimum(rank, len(names))[codes], [*names, _OTHER]
    distinct = np.unique(numbers[known])
    tops = distinct
    if len(distinct) > MOST_BANDS:
        shares = np.arange(1, MOST_BANDS + 1) / MOST_BANDS
        tops = np.unique(np.quantile(numbers[known], shares, method="inverted_cdf", weights=counts[known]))
    bottoms = distinct[np.searchsorted(distinct, [-np.inf, *tops[:-1]], side="right")]
    names = [f"{a:g}" if a == b else f"{a:g} to {b:g}" for a, b in zip(bottoms, tops, strict=True)]
    # NaN sorts last, into the band after the numbers.
    return np.searchsorted(tops, numbers)[codes], [*names, _OTHER]


def _band(panel: Panel, judge: str, name: str, among: Mask) -> ConfidenceBand:
    verdicts = panel.codes[judge]
    with_judges = with_people = None
    if others := [other for other in panel.peers if other != judge and not panel.about(judge).is_panel]:
        votes = panel.matrix(others)
        given = (votes >= 0).sum(axis=1)
        items = among & (given > 0)
        with_judges = panel.sampling.average(
            (votes == verdicts[:, None]).sum(axis=1)[items] / given[items], items
        )
    if (labelled := among & (panel.majority >= 0)).any():
        with_people = panel.rate(verdicts == panel.majority, labelled)
    return ConfidenceBand(name, int(among.sum()), with_judges, with_people)


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    found = part.confidence or {}
    rows = [
        [
            "" if place else shown_name(part, judge),
            band.confidence,
            f"{band.n:,}",
            plain(band.agrees_with_judges, percent),
            cell(band.agrees_with_people, percent),
        ]
        for judge in detailed_judges(part, list(found), view.full)
        for place, band in enumerate(found[judge])
    ]
    if rows:
        yield Heading("By the judge's own confidence", "how often others give the same label")
        yield table(["judge", "confidence", "n", "other judges", "people"], rows, names=2)
