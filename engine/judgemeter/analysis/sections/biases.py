"""Length bias and self-preference, measured among items that have the same human label."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.sampling import item_field
from judgemeter.analysis.panel.slots import FIRST, sides
from judgemeter.analysis.sections.section import (
    Inputs,
    View,
    detailed_judges,
    is_notable,
    shown_name,
    worst_of,
)
from judgemeter.blocks.cells import cell, plain
from judgemeter.blocks.text import Block, Heading, Paragraph, table
from judgemeter.results.criterion import Biases, CriterionReport, Finding, Lean
from judgemeter.results.wording import interval, listed, percent, signed
from judgemeter.spec.scale import Numbers, names_first_slot
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.items.metadata import length_name
from judgemeter_stats import mcnemar, slope_within

LEAST_ITEMS = 20
MOST_FIELDS = 8


def compute(inputs: Inputs) -> dict[str, Biases] | None:
    """Measures each judge's biases on the items that people labelled."""
    dataset = inputs.dataset
    panel = inputs.panel.with_people
    if panel.size < LEAST_ITEMS:
        return None
    lengths, found = _lengths(dataset, panel), {}
    pair = dataset.design.pair or next((p for p in permutations(lengths, 2) if names_first_slot(*p)), None)
    side = sides(panel)
    for judge in panel.primaries:
        leans: dict[str, Lean | None] = {}
        if side is None:
            leans = {name: _by_length(panel, judge, lengths[name]) for name in list(lengths)[:MOST_FIELDS]}
        elif pair is not None and set(pair) <= set(lengths):
            longer = np.sign(lengths[pair[0]] - lengths[pair[1]])
            leans = {" or ".join(pair): _picks_longer(panel, judge, side, longer)}
        length = {name: lean for name, lean in leans.items() if lean is not None}
        own = _self_preference(dataset, panel, judge) if side is None else None
        if length or own:
            found[judge] = Biases(length or None, own)
    return found or None


def _lengths(dataset: Dataset, panel: Panel) -> dict[str, Numbers]:
    """The characters in each long text field, and in the swapped pair however short; NaN where unknown."""
    columns, lengths = dataset.items.column_names, {}
    for column in columns:
        if column == length_name(name := column[4:-1]):
            lengths[name] = item_field(dataset, column, panel.item_rows)
        elif column in (dataset.design.pair or ()):
            lengths[column] = pc.utf8_length(item_field(dataset, column, panel.item_rows))
    return {name: np.asarray(column.cast(pa.float64())) for name, column in lengths.items()}


def _picks_longer(panel: Panel, judge: str, side: NDArray[np.int8], longer: Numbers) -> Lean | None:
    """Length bias between two responses. `longer` gives each item's side with more text.

    Noise alone moves a judge's share of longer picks toward a half, and so away from the people's. The effect
    is therefore taken among pairs in which the people picked the same side.
    """
    picks, truth = (np.where(c >= 0, side[c.clip(min=0)], 0) for c in (panel.codes[judge], panel.majority))
    items = np.abs(picks * truth * longer) == 1
    if items.sum() < LEAST_ITEMS:
        return None
    picks, truth, longer = picks[items], truth[items], longer[items]
    own, theirs = picks == longer, truth == longer
    return Lean(
        slope_within(picks == FIRST, longer == FIRST, truth, **panel.sampling.keywords(items)),
        "how much likelier it is to pick a response when that response is the longer one",
        picks_longer=panel.sampling.average(own, items),
        people_pick_longer=panel.sampling.average(theirs, items),
        p_value=mcnemar(int((own & ~theirs).sum()), int((theirs & ~own).sum())),
    )


def _by_length(panel: Panel, judge: str, lengths: Numbers) -> Lean | None:
    doublings = np.log2(np.where(lengths > 0, lengths, np.nan))
    return _lean(panel, judge, doublings, "for each doubling of length")


def _self_preference(dataset: Dataset, panel: Panel, judge: str) -> Lean | None:
    """How differently the judge grades outputs of its own model family (Panickssery et al. 2024)."""
    family = panel.about(judge).family
    if not (family and dataset.design.author):
        return None
    authors = item_field(dataset, dataset.design.author, panel.item_rows).cast(pa.string())
    own = np.asarray(pc.match_substring(authors, family, ignore_case=True).cast(pa.float64()))
    return _lean(panel, judge, own, "on its own family's outputs, minus that on other outputs")


def _lean(panel: Panel, judge: str, cause: Numbers, per: str) -> Lean | None:
    """The change in the judge's score, or else in its flag rate, for one unit of `cause`."""
    scale, codes = panel.scale, panel.codes[judge]
    levels: Numbers = np.where(panel.majority >= 0, panel.majority, np.nan)
    outcome = scale.grades(codes)
    if scale.ordered:
        what = "score"
        people = panel.ranked.human_count
        totals = np.nansum(scale.scores(panel.human_codes), axis=1)
        levels = (totals / np.where(people, people, np.nan)).round(6)
    elif scale.flag:
        what = f"share of {listed(scale.flag, 6, 'or')}"
    elif len(scale.labels) == 2:
        what, outcome = f"share of {scale.labels[0]}", np.where(codes >= 0, codes == 0, np.nan)
    else:
        return None
    items = ~np.isnan(outcome) & ~np.isnan(cause) & ~np.isnan(levels)
    if items.sum() < LEAST_ITEMS:
        return None
    effect = slope_within(outcome[items], cause[items], levels[items], **panel.sampling.keywords(items))
    return None if effect.value is None else Lean(effect, f"its {what} {per}")


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    biases = part.biases or {}
    lengths = [(j, name, lean) for j, b in biases.items() for name, lean in (b.length or {}).items()]
    if notable := [entry for entry in lengths if _is_clear(entry[2])]:
        judge, name, lean = max(notable, key=lambda entry: abs(entry[2].effect.value or 0))
        yield Finding(
            "length_bias",
            "caution",
            f"{judge} is influenced by the length of {name} beyond what people's labels explain: "
            f"{interval(lean.effect, signed)} ({lean.unit}).{worst_of(len({entry[0] for entry in notable}))}",
        )
    for judge, found in biases.items():
        if (own := found.self_preference) is not None and _is_clear(own):
            yield Finding(
                "self_preference",
                "caution",
                f"{judge} grades its own family differently from others with the same human label: "
                f"{interval(own.effect, signed)} ({own.unit}).",
            )


def _is_clear(lean: Lean) -> bool:
    """Many judges and fields are tested, so an effect must exceed 1.5 times its margin of error."""
    value, high = lean.effect.value or 0, lean.effect.high or 0
    return is_notable(lean.effect) and abs(value) > 1.5 * (high - value)


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    found, rows = part.biases or {}, []
    units: dict[str, None] = {}
    for judge in detailed_judges(part, list(found), view.full):
        leans = {f"length of {name}": lean for name, lean in (found[judge].length or {}).items()}
        if (own := found[judge].self_preference) is not None:
            leans["its own family"] = own
        for place, (toward, lean) in enumerate(leans.items()):
            shares = (plain(share, percent) for share in (lean.picks_longer, lean.people_pick_longer))
            rows.append(
                [
                    "" if place else shown_name(part, judge),
                    toward,
                    f"{lean.effect.n:,}",
                    cell(lean.effect, signed),
                    *shares,
                ]
            )
            units[f"{'Own family' if lean is own else 'Length'}: {lean.unit}."] = None
    if rows:
        yield Heading("Leanings", "beyond what the human label explains")
        yield table(["judge", "toward", "n", "effect", "picks longer", "people do"], rows, names=2)
        yield Paragraph(" ".join(units), "quiet")
