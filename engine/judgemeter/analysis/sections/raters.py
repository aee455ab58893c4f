"""Each rater's label counts, flag rate and mean score, and its calls without a verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from judgemeter.analysis.panel.panel import ABSENT, NO_VERDICT, NOT_ASKED, Panel
from judgemeter.analysis.sections.pairs import kappas_by_rater, mean_kappa
from judgemeter.analysis.sections.score_means import mean_is_of_scores, mean_of_scores
from judgemeter.analysis.sections.section import Inputs, View, shown_name
from judgemeter.blocks.cells import MOST_ROWS, cell, left_out, plain
from judgemeter.blocks.charts import SERIES, Chart, Intervals, LegendKey, Mark, Shares, rate_intervals
from judgemeter.blocks.text import Block, Heading, table
from judgemeter.results.criterion import CriterionReport, Rater
from judgemeter.results.wording import percent
from judgemeter.spec.scale import LabelCodes
from judgemeter.tables.schema import HARD_ITEMS
from judgemeter_stats import Estimate

MOST_PEOPLE = 10
# A scale of up to this many labels has a column for each in the raters' table.
MOST_SHARES = 5


def compute(inputs: Inputs) -> dict[str, Rater]:
    return {
        rater: _describe(inputs.panel.alone(rater), rater)
        for rater in (*inputs.panel.all_humans, *inputs.panel.all_judges)
    }


def _describe(panel: Panel, rater: str) -> Rater:
    """A rater whose scores no threshold cuts has no counts and no flag rate."""
    codes, scale, about, uncut = panel.outcomes(rater), panel.scale, panel.about(rater), rater in panel.uncut
    counts = np.bincount(codes[codes >= 0], minlength=len(scale.labels))
    return Rater(
        kind=panel.scores[rater].kind if uncut else panel.kinds[rater],
        scored=int(counts.sum()),
        total=int((codes != ABSENT).sum()),
        outcomes=count_outcomes(codes),
        counts={} if uncut else dict(zip(scale.labels, counts.tolist(), strict=True)),
        not_asked=int((codes == NOT_ASKED).sum()) or None,
        flag_rate=flag_rate(panel, rater) if scale.flag and not uncut else None,
        mean=mean_score(panel, rater) if scale.has_mean or mean_is_of_scores(panel, rater) else None,
        model=about.model,
        models_served=about.models_served if rater in panel.info else None,
        rubric_version=about.rubric_version,
        fingerprint=about.fingerprint,
        fallback_for=about.fallback_for,
        role=about.role,
    )


def count_outcomes(codes: LabelCodes) -> dict[str, int]:
    """How many calls had each outcome that occurs."""
    counts = {"ok": int((codes >= 0).sum())}
    without = codes[codes < ABSENT]
    counts |= {outcome: int((without == code).sum()) for outcome, code in NO_VERDICT.items()}
    counts["failed"] += int((without == NOT_ASKED).sum())
    return {outcome: count for outcome, count in counts.items() if count}


def flag_rate(panel: Panel, rater: str) -> Estimate:
    codes = panel.codes[rater]
    return panel.rate(panel.scale.flags(codes), codes >= 0)


def scored_share(panel: Panel, rater: str) -> Estimate:
    """The share of the items put to `rater` that have a verdict."""
    codes = panel.outcomes(rater)
    return panel.rate(codes >= 0, codes != ABSENT)


def mean_score(panel: Panel, rater: str) -> Estimate:
    """The mean value of the labels, other than one that means "not applicable", or else of the scores."""
    if mean_is_of_scores(panel, rater):
        return mean_of_scores(panel, panel.scores[rater].values)
    codes = panel.codes[rater]
    estimate = panel.mean(panel.scale.scores(codes), panel.scale.applicable(codes))
    return clipped(estimate, *panel.scale.ends)


def clipped(estimate: Estimate, least: float, most: float) -> Estimate:
    """Limits the interval of `estimate` to the values that the figure can take."""
    if estimate.low is None or estimate.high is None:
        return estimate
    return replace(estimate, low=max(estimate.low, least), high=min(estimate.high, most))


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    people = {name: rater for name, rater in part.raters.items() if rater.kind == "human"}
    judges = {name: rater for name, rater in part.raters.items() if name not in people}
    if len(people) > MOST_PEOPLE and not view.full:
        people = {f"all {len(people):,} people": _pooled(list(people.values()))}
    figures = any(rater.flag_rate or rater.mean for rater in part.raters.values())
    # Each judge already has a row in the calibration table, so many judges share one row here.
    if len(judges) > MOST_PEOPLE and part.calibration and not (view.full or figures):
        judges = {f"all {len(judges):,} judges": _pooled(list(judges.values()))}
    kappas = kappas_by_rater(part) if len(judges) > MOST_PEOPLE else {}
    nearness = {name: mean_kappa(own) for name, own in kappas.items()}
    names = sorted(judges, key=lambda name: -nearness.get(name, -2))[: None if view.full else MOST_ROWS]
    shown = people | {name: judges[name] for name in names}
    figures = figures and any(rater.flag_rate or rater.mean for rater in shown.values())
    shares = (
        part.labels
        if len(part.labels) <= MOST_SHARES and (view.full or not (figures and (part.flag or part.ordered)))
        else ()
    )
    mixed = len(set(map(_kind, shown.values()))) > 1 or any(rater.role for rater in shown.values())
    rows = [
        [
            name,
            _kind(rater) if mixed else "",
            f"{rater.scored:,} of {rater.total:,}",
            cell(rater.flag_rate, percent),
            cell(rater.mean),
            *(_share(rater, label) for label in shares),
            plain(nearness.get(name)),
        ]
        for name, rater in shown.items()
    ]
    yield Heading("Raters")
    yield table(["rater", "kind", "scored", "flagged", "mean", *shares, "mean kappa"], rows, names=2)
    yield from left_out(len(judges) - len(names), "judges")


def _share(rater: Rater, label: str) -> str:
    return percent(rater.counts[label] / rater.scored) if rater.scored and rater.counts else "-"


def _kind(rater: Rater) -> str:
    if rater.role:
        return "hard items only" if rater.role == HARD_ITEMS else rater.role
    return "human" if rater.kind == "human" else "fallback" if rater.fallback_for else "judge"


def _pooled(group: Sequence[Rater]) -> Rater:
    counts = {label: sum(rater.counts.get(label, 0) for rater in group) for label in group[0].counts}
    return Rater(
        group[0].kind, sum(rater.scored for rater in group), sum(rater.total for rater in group), {}, counts
    )


def plots(part: CriterionReport, view: View) -> Iterator[Chart]:
    """Plots each rater's flag rate, mean or label shares. People are left out if there are many."""
    raters = {name: rater for name, rater in part.raters.items() if rater.scored and rater.counts}
    if sum(rater.kind == "human" for rater in raters.values()) > MOST_PEOPLE:
        raters = {name: rater for name, rater in raters.items() if rater.kind != "human"}
    if not 1 < len(raters) <= (MOST_PEOPLE if part.calibration else MOST_ROWS):
        return
    marks = {
        name: Mark(estimate, "green" if rater.kind == "human" else "blue")
        for name, rater in raters.items()
        if (estimate := rater.flag_rate or (rater.mean if part.ordered else None)) is not None
    }
    rows, legend = [(shown_name(part, name), [mark]) for name, mark in marks.items()], []
    if len(rows) > MOST_PEOPLE:
        rows.sort(key=lambda row: -(row[1][0].estimate.value or 0))
    if len({mark.colour for mark in marks.values()}) > 1:
        legend = [LegendKey("green", "people"), LegendKey("blue", "judges")]
    note = "Each figure covers the items that its rater scored." * (
        len({rater.total for rater in raters.values()}) > 1
    )
    if marks and part.flag:
        yield rate_intervals("Share flagged", rows, axis="flag rate", legend=legend, note=note)
    elif marks:
        yield Intervals("Mean label", rows, axis="mean", spans=(), legend=legend, note=note)
    elif len(part.labels) <= len(SERIES):
        bars = {name: [r.counts[label] / r.scored for label in part.labels] for name, r in raters.items()}
        yield Shares(
            "Labels given",
            bars,
            legend=list(map(LegendKey, SERIES, part.labels)),
            axis="share of scored items",
        )
