"""Cohen's kappa for each pair of raters, and Krippendorff's alpha among people and among judges."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, product
from math import comb
from statistics import fmean, median

import numpy as np

from judgemeter.analysis.panel.panel import ABSENT, Panel
from judgemeter.analysis.sections.section import FEW, Inputs, View, shown_name
from judgemeter.analysis.settings import MOST_COMPUTED_PAIRS, MOST_COMPUTED_STRATA, Settings
from judgemeter.blocks.cells import cell, plain, undefined_note
from judgemeter.blocks.charts import (
    MOST_WITH_FIGURES,
    Cell,
    Chart,
    Guide,
    HeatMap,
    Intervals,
    Mark,
    showing_note,
)
from judgemeter.blocks.text import Block, Heading, Paragraph, table
from judgemeter.results.criterion import CriterionReport, Finding, Pair
from judgemeter.results.wording import figure, interval, number, percent, with_n
from judgemeter.spec.scale import LabelCodes
from judgemeter.tables.facts import KindsAssumed
from judgemeter_stats import Estimate, krippendorff_alpha

# Up to this many pairs, even a pair with no item in common is listed, with that as the reason.
FEW_PAIRS = 66
MOST_PAIRS = 15
MOST_IN_MATRIX = 40
MOST_PLOTTED_PAIRS = 3


def compute(inputs: Inputs) -> tuple[Pair, ...] | None:
    panel, whole = inputs.agreement_panel, inputs.parent or inputs.panel
    fits = all_pairs_fit(whole, inputs.settings, in_strata=inputs.parent is not None)
    pairs = list(combinations(panel.kinds, 2)) if fits else _few_pairs(panel)
    # A panel agrees with judges by construction, so it is compared only with people.
    panels = {judge for judge in panel.judges if panel.about(judge).is_panel}
    pairs = [pair for pair in pairs if panels.isdisjoint(pair) or panel.kinds[pair[0]] == "human"]
    if len(pairs) > FEW_PAIRS:
        scored = {r: int.from_bytes(np.packbits(panel.codes[r] >= 0).tobytes()) for r in set(chain(*pairs))}
        pairs = [(a, b) for a, b in pairs if scored[a] & scored[b]]
    return tuple(compare_pair(panel, a, b) for a, b in pairs) or None


def all_pairs_fit(panel: Panel, settings: Settings, *, in_strata: bool) -> bool:
    """Whether there are few enough pairs to compare them all: once, or in each of the panel's strata."""
    strata = min(len(panel.sampling.stratum_names), MOST_COMPUTED_STRATA) if in_strata else 1
    return settings.full or comb(len(panel.kinds), 2) * max(strata, 1) <= MOST_COMPUTED_PAIRS


def _few_pairs(panel: Panel) -> list[tuple[str, str]]:
    """Keeps each small group of pairs: among people, between people and judges, and among judges."""
    humans, judges = panel.humans, panel.judges
    groups = [
        (comb(len(humans), 2), combinations(humans, 2)),
        (len(humans) * len(judges), product(humans, judges)),
        (comb(len(judges), 2), combinations(judges, 2)),
    ]
    return [pair for count, pairs in groups if count <= FEW_PAIRS for pair in pairs]


def compare_pair(panel: Panel, a: str, b: str) -> Pair:
    scale = panel.scale
    table = panel.table(panel.codes[a], panel.codes[b])
    ranked = table if scale.unranked is None else panel.ranked_table(panel.codes[a], panel.codes[b])
    unweighted = table.kappa()
    return Pair(
        a=a,
        b=b,
        n=table.n,
        agreement=table.agreement().value,
        confusion=tuple(map(tuple, table.counts)),
        kappa=unweighted if scale.weights == "none" and ranked is table else ranked.kappa(scale.weights),
        unweighted_kappa=unweighted,
        within=None if scale.tolerance is None else ranked.within(scale.tolerance),
        applicability=panel.applicability(panel.codes[a], panel.codes[b]),
    )


def compute_alpha(inputs: Inputs) -> dict[str, Estimate] | None:
    """Krippendorff's alpha among the people and among the judges, where there are two or more."""
    panel = inputs.agreement_panel
    found = {}
    if len(panel.humans) > 1:
        found["human"] = alpha(panel, panel.human_codes)
    if len(panel.peers) > 1:
        found["llm"] = alpha(panel, panel.votes(panel.peers))
    return found or None


def alpha(panel: Panel, ratings: LabelCodes) -> Estimate:
    """Krippendorff's alpha of items x raters: ordinal on an ordered scale, and otherwise nominal."""
    panel, ratings = panel.ranked, panel.scale.ranks(ratings)
    items = (ratings >= 0).sum(axis=1, dtype=np.int32) > 1
    ratings = ratings if items.all() else ratings[items]
    ratings = ratings.clip(min=ABSENT) if ratings.min(initial=0) < ABSENT else ratings
    return krippendorff_alpha(ratings, level=panel.scale.level, **panel.options(items))


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    """Without people's labels: how far the judges agree, and a caution that this is not accuracy."""
    if part.calibration or part.ceiling or part.scores:
        return
    judges = [name for name, rater in part.raters.items() if rater.kind != "human" and rater.counts]
    if (alpha := (part.alpha or {}).get("llm")) is not None:
        yield _agreement(part, alpha)
    elif len(part.raters) == 1 or judges:
        name = max(judges or part.raters, key=lambda rater: part.raters[rater].scored)
        yield Finding("one_rater", "note", _one_rater(part, name))
    if judges:
        measured = "this measures agreement, not accuracy: judges can agree and all be wrong"
        what = measured if alpha is not None else "this measures at most agreement, not accuracy"
        kinds_assumed = bool(inputs.dataset.facts_of(KindsAssumed))
        remedy = "Name any raters who are people with --human NAME, or label" if kinds_assumed else "Label"
        yield Finding(
            "agreement_not_accuracy", "caution", f"With no human labels, {what}. {remedy} a sample."
        )


def _agreement(part: CriterionReport, alpha: Estimate) -> Finding:
    if alpha.value is None:
        return Finding("judges_agreement", "note", f"The judges' agreement is undefined: {alpha.reason}.")
    pairs = [pair for pair in part.pairs or () if pair.kappa.value is not None]
    pairs = [pair for pair in pairs if not (part.raters[pair.a].role or part.raters[pair.b].role)]
    kappas = sorted(pair.kappa.value or 0 for pair in pairs)
    if len(pairs) == 1:
        (pair,) = pairs
        message = (
            f"{pair.a} and {pair.b} give the same label to {figure(pair.agreement, percent)} of "
            f"{part._unit.counted(pair.n)}: kappa {interval(pair.kappa)}."
        )
    else:
        message = (
            f"The judges agree with each other at alpha {interval(alpha)} on {part._unit.counted(alpha.n)}."
        )
        if kappas:
            spread = f"{number(kappas[0])} to {number(kappas[-1])}, median {number(median(kappas))}"
            message += f" Their pairwise kappas run from {spread}."
    return Finding("judges_agreement", "note", message)


def _one_rater(part: CriterionReport, name: str) -> str:
    rater = part.raters[name]
    scored = f"{name} scored {rater.scored:,} of {part._unit.counted(rater.total)}"
    if rater.scored and rater.flag_rate is not None:
        return f"{scored} and flagged {interval(rater.flag_rate, percent)}."
    if rater.scored and rater.mean is not None:
        return f"{scored}, with a mean of {interval(rater.mean)}."
    return f"{scored}."


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    shown = list(part.pairs or ())
    if not shown and not part.alpha:
        return
    yield Heading("Agreement", "" if part.weights == "none" else f"kappa has {part.weights} weights")
    level = "ordinal" if part.ordered else "nominal"
    for kind, alpha in (part.alpha or {}).items():
        who = "people" if kind == "human" else "judges"
        yield Paragraph(f"Krippendorff's alpha ({level}) among {who}: {with_n(alpha)}")
    if len(shown) > MOST_PAIRS and not view.full:
        ranked = sorted((p for p in shown if p.kappa.value is not None), key=lambda p: -(p.kappa.value or 0))
        middle = figure(median(pair.kappa.value or 0 for pair in ranked) if ranked else None)
        among_people = [p for p in shown if part.raters[p.a].kind == part.raters[p.b].kind == "human"]
        few_people = among_people if len(among_people) <= FEW else []
        ends = [*ranked[:FEW], *ranked[FEW:][-FEW:]]
        yield Paragraph(f"The median kappa of {len(shown):,} pairs is {middle}. The highest and the lowest:")
        shown = ends + [pair for pair in few_people if pair not in ends]
    if shown:
        header = ["rater", "with", "n", "agree", "kappa", "unweighted", f"within {part.tolerance or 0:g}"]
        yield table(header, [_pair_row(part, pair) for pair in shown], names=2)
        yield from undefined_note(pair.kappa for pair in shown)
        yield from applicability_blocks([(pair.a, pair.b, pair.applicability, pair.kappa) for pair in shown])


def applicability_blocks(pairs: Sequence[tuple[str, str, Estimate | None, Estimate]]) -> Iterator[Block]:
    """Each of `pairs` is two raters, their agreement on whether the question applies, and their kappa."""
    if rows := [[a, b, cell(same, percent), f"{kappa.n:,}"] for a, b, same, kappa in pairs if same]:
        yield Paragraph("Kappa uses only the items on which both say that the question applies.", "quiet")
        yield table(["rater", "with", "agree on whether it applies", "items in kappa"], rows, names=2)


def _pair_row(part: CriterionReport, pair: Pair) -> list[str]:
    unweighted = plain(pair.unweighted_kappa.value, number) if part.weights != "none" else ""
    agreement = plain(pair.agreement, percent)
    return [
        shown_name(part, pair.a),
        shown_name(part, pair.b),
        f"{pair.n:,}",
        agreement,
        cell(pair.kappa),
        unweighted,
        plain(pair.within.value, percent) if pair.within else "",
    ]


def plots(part: CriterionReport, view: View) -> Iterator[Chart]:
    """Plots an interval for each of a few pairs, and a heat map for three pairs or more."""
    pairs = [pair for pair in part.pairs or () if pair.kappa.value is not None]
    floor = view.method.floor
    if len(pairs) > MOST_PLOTTED_PAIRS:
        yield _matrix(part)
    elif pairs:
        people = all(rater.kind == "human" for rater in part.raters.values())
        yield Intervals(
            "Kappa of each pair",
            [
                (f"{shown_name(part, pair.a)} / {shown_name(part, pair.b)}", [Mark(pair.kappa)])
                for pair in pairs
            ],
            axis="kappa",
            guide=Guide(f"the floor for people, {floor:g}", floor, colour="quiet") if people else None,
        )
        if len(pairs) == MOST_PLOTTED_PAIRS:
            yield _matrix(part)


def kappas_by_rater(part: CriterionReport) -> dict[str, dict[str, Estimate]]:
    kappas: dict[str, dict[str, Estimate]] = {}
    for pair in part.pairs or ():
        if pair.kappa.value is not None:
            kappas.setdefault(pair.a, {})[pair.b] = kappas.setdefault(pair.b, {})[pair.a] = pair.kappa
    return kappas


def mean_kappa(kappas: Mapping[str, Estimate]) -> float:
    return fmean(kappa.value or 0 for kappa in kappas.values())


def _matrix(part: CriterionReport) -> HeatMap:
    kappas = kappas_by_rater(part)
    names = [name for name in part.raters if name in kappas]
    people = [name for name in names if part.raters[name].kind == "human"]
    judges = [name for name in names if name not in people]
    if len(judges) > MOST_WITH_FIGURES:
        judges.sort(key=lambda name: -mean_kappa(kappas[name]))
    # If there are too many raters, people are dropped before judges.
    shown = [*people[: max(MOST_IN_MATRIX - len(judges), 5)], *judges][:MOST_IN_MATRIX]

    def cell(a: str, b: str) -> Cell | None:
        if (kappa := kappas[a].get(b)) is None:
            return None
        value = kappa.value or 0
        return Cell(
            figure(value), abs(value), f"{a} / {b}: {with_n(kappa)}", "orange" if value < 0 else "blue"
        )

    cells = [[cell(a, b) for b in shown] for a in shown]
    below = any(cell and cell.colour == "orange" for row in cells for cell in row)
    notes = ["Orange is below 0." * below, "Point at a cell for its interval."]
    note = " ".join(filter(None, [*notes, showing_note(len(shown), len(names), "raters")]))
    return HeatMap("Kappa, rater by rater", [shown_name(part, name) for name in shown], cells, note=note)
