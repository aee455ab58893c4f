"""The flag rate or the mean from all judges together, corrected by people's labels."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from judgemeter.analysis.panel.labelled import (
    NoFigure,
    label_weights,
    people_where_it_applies,
    predictor_table,
)
from judgemeter.analysis.panel.values import values_of
from judgemeter.analysis.sections.section import Inputs, View
from judgemeter.blocks.text import Block, Heading, Paragraph
from judgemeter.results.criterion import Combined, CriterionReport, Finding
from judgemeter.results.wording import counted, interval, listed, number, percent
from judgemeter.tables.schema import HARD_ITEMS
from judgemeter_stats import Estimate, rank_means


def compute(inputs: Inputs) -> Combined | None:
    """Like `corrected`, this needs `sampled`. That section says why, where a sample allows no correction."""
    panel, sampled = inputs.panel, inputs.dataset.design.sampled
    judged = any(panel.about(judge).role != HARD_ITEMS for judge in panel.all_judges)
    values = values_of(panel) if sampled and panel.all_humans and judged else None
    if values is None or not values.predictors or not values.labelled.any():
        return None
    if values.figure == "mean" and panel.humans and not (panel.scale.has_mean or panel.scale.range):
        return None
    one = np.zeros(panel.size, np.intp)
    try:
        weights = label_weights(panel.sampling, values, one, [panel.criterion], sampled)
    except NoFigure:
        return None
    people = people_where_it_applies(values, one, weights)
    people = 1 - people if values.figure == "pass_rate" else people
    design: dict[str, Any] = weights.keywords() | {"clusters": panel.sampling.clusters, "ends": values.ends}
    judges = np.array([*predictor_table(values, panel.sampling).values()]).T
    together, alone = (rank_means(people, own, one, **design).estimate(0) for own in (judges, None))
    if not _width(together):
        return None
    names = tuple(dict.fromkeys(judge for judge, _ in values.predictors))
    worth = round(together.n * (_width(alone) / _width(together)) ** 2)
    return Combined(together, "flag_rate" if values.figure == "pass_rate" else "mean", names, worth)


def _width(estimate: Estimate) -> float:
    return (estimate.high or 0) - (estimate.low or 0)


def _sentence(found: Combined) -> str:
    labels, is_rate = found.estimate.n, found.figure == "flag_rate"
    who = f"all {len(found.judges)} judges together" if len(found.judges) > 1 else found.judges[0]
    figure = (
        f"{'flag rate' if is_rate else 'mean'} is {interval(found.estimate, percent if is_rate else number)}"
    )
    worth = f"That is as precise as {found.worth_labels:,} labels from people alone."
    if found.worth_labels <= labels:
        worth = "That is no more precise than those labels alone."
    return f"From {who} and {counted(labels, 'labelled item')}, the {figure}. {worth}"


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    """With one judge of labels, the finding of `corrected` already gives the figure."""
    found = part.combined
    if found and found.estimate.n < part.items and (len(found.judges) > 1 or not part.corrected):
        yield Finding("combined", "note", _sentence(found))


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    if (found := part.combined) and found.estimate.n < part.items:
        yield Heading("What the judges save", listed(found.judges))
        yield Paragraph(_sentence(found))
