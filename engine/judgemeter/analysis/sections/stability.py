"""Test-retest reliability: how well a judge repeats its labels over several trials."""

from collections.abc import Iterator

import numpy as np

from judgemeter.analysis.panel.panel import ABSENT, ORIGINAL, Panel
from judgemeter.analysis.sections.disagreements import mean_distance
from judgemeter.analysis.sections.examples import top_examples, trial_name
from judgemeter.analysis.sections.pairs import alpha
from judgemeter.analysis.sections.section import Inputs, View, detailed_judges, shown_name, worst_of
from judgemeter.blocks.cells import MOST_ROWS, cell, plain, undefined_note
from judgemeter.blocks.charts import Chart, LegendKey, Shares
from judgemeter.blocks.items import ExampleList, ExampleTable, example_blocks
from judgemeter.blocks.text import Block, Heading, Paragraph, table
from judgemeter.results.criterion import CriterionReport, Finding, Stability
from judgemeter.results.wording import figure, number, percent
from judgemeter_stats import Estimate, icc, retest, trials_needed


def compute(inputs: Inputs) -> dict[str, Stability] | None:
    """Covers each judge that was asked about some item more than once in the original order."""
    panel, settings = inputs.panel, inputs.settings
    examples = 0 if settings.brief or inputs.parent else settings.examples
    repeated = [j for j in panel.judges if j in panel.repeaters]
    repeated = [j for j in repeated if ((panel.calls[j][:, ORIGINAL] != ABSENT).sum(axis=0) > 1).any()]
    found = {judge: _stability(panel, judge, settings.reliability, examples) for judge in repeated}
    for judge in panel.all_judges:
        if (
            judge in panel.uncut
            and ((panel.scores[judge].codes[:, ORIGINAL] != ABSENT).sum(axis=0) > 1).any()
        ):
            found[judge] = _of_scores(panel, judge, settings.reliability)
    return found or None


def _of_scores(panel: Panel, judge: str, reliability: float) -> Stability:
    own = panel.scores[judge]
    scores = own.calls[(own.codes[:, ORIGINAL] != ABSENT).any(axis=1), ORIGINAL].T
    items = np.asarray(~np.isnan(scores).any(axis=1))
    design = panel.sampling.keywords(items)
    spread = retest(scores[items], **design)
    correlation = icc(scores[items], form="icc1", **design, **vars(panel.resampling))
    return Stability(
        trials=scores.shape[1],
        n=int(items.sum()),
        identical=spread.identical.value,
        mean_spread=spread.mean_spread.value,
        max_spread=spread.max_spread,
        alpha=Estimate(None, None, None, int(items.sum()), reason="alpha is for labels, and ICC for scores"),
        reliability=reliability,
        trials_needed=trials_needed(correlation.value, reliability),
        least_stable=(),
        icc=correlation,
    )


def _stability(panel: Panel, judge: str, reliability: float, examples: int) -> Stability:
    """Spread grows with the number of trials, so all figures but alpha use items scored in every trial."""
    scale = panel.scale
    numbered = zip(panel.trial_numbers[judge], panel.calls[judge][:, ORIGINAL], strict=True)
    trials = {trial: codes for trial, codes in numbered if (codes != ABSENT).any()}
    votes = np.stack(list(trials.values()), axis=1)
    items = np.asarray((votes >= 0).all(axis=1))
    ranks = scale.ranks(votes)
    graded = np.asarray((ranks >= 0).all(axis=1))
    spread = retest(
        scale.scores(votes[graded]), tolerance=scale.tolerance or 0, **panel.sampling.keywords(graded)
    )
    agreement = alpha(panel, votes)
    correlation = icc(ranks[graded], form="icc1", **panel.ranked.options(graded)) if scale.ordered else None
    said = {trial_name(judge, trial): codes for trial, codes in trials.items()}
    return Stability(
        trials=len(trials),
        n=int(items.sum()),
        identical=panel.rate((votes == votes[:, :1]).all(axis=1), items).value,
        mean_spread=spread.mean_spread.value if scale.ordered else None,
        max_spread=spread.max_spread if scale.ordered else None,
        alpha=agreement,
        reliability=reliability,
        trials_needed=trials_needed((correlation or agreement).value, reliability),
        least_stable=top_examples(panel, mean_distance(panel, votes), said, examples) if examples else (),
        within=None if scale.tolerance is None else spread.within,
        icc=correlation,
    )


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    unstable = {j: s for j, s in (part.stability or {}).items() if (s.trials_needed or 2) > 1 and s.n}
    if unstable := {j: s for j, s in unstable.items() if s.identical != 1}:
        judge = min(unstable, key=lambda name: unstable[name].identical or 0)
        worst = unstable[judge]
        trials = "both trials" if worst.trials == 2 else f"all {worst.trials} trials"
        remedy = (
            f"Average {worst.trials_needed:,} trials"
            if worst.trials_needed
            else "No number of trials is enough"
        )
        yield Finding(
            "unstable",
            "caution",
            f"{judge} repeats its {'score' if judge in inputs.panel.uncut else 'label'} in {trials} on "
            f"{figure(worst.identical, percent)} of items. "
            f"{remedy} for a reliability of {worst.reliability:g}.{worst_of(len(unstable))}",
        )


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    found = part.stability
    if not found:
        return
    rows = [
        [
            shown_name(part, judge),
            str(s.trials),
            f"{s.n:,}",
            plain(s.identical, percent),
            "" if s.mean_spread is None else f"{number(s.mean_spread)}, {s.max_spread:g}",
            plain(s.within.value, percent) if s.within else "",
            cell(s.alpha),
            plain(s.icc.value) if s.icc else "",
            "-" if s.trials_needed is None else f"{s.trials_needed:,}",
        ]
        for judge, s in found.items()
    ]
    within = f"within {part.tolerance or 0:g}"
    yield Heading("Stability", "the same call, repeated")
    yield table(["judge", "trials", "n", "identical", "spread", within, "alpha", "ICC", "needed"], rows)
    spread = "Spread gives the mean and the largest range of an item's scores. " * any(
        s.icc for s in found.values()
    )
    target = next(iter(found.values())).reliability
    yield Paragraph(f"{spread}Average the needed trials for a reliability of {target:g}.", "quiet")
    yield from undefined_note(s.alpha for s in found.values())
    if not view.page:
        for judge in detailed_judges(part, list(found), view.full):
            if found[judge].least_stable:
                yield Heading(f"{judge} is least stable on")
                yield from example_blocks(found[judge].least_stable, view.full)
    elif lists := list(_example_lists(part)):
        yield Heading("Least stable", "largest disagreements first", key="least_stable")
        yield ExampleTable(lists)


def _example_lists(part: CriterionReport) -> Iterator[ExampleList]:
    for judge, stability in (part.stability or {}).items():
        if stability.least_stable:
            # With weights or missing trials this count is only an estimate, so the title omits it.
            count = max(len(stability.least_stable), round(stability.n * (1 - (stability.identical or 0))))
            yield ExampleList(f"{judge} differs between its trials", count, stability.least_stable)


def plots(part: CriterionReport, view: View) -> Iterator[Chart]:
    rows = {}
    for judge, found in (part.stability or {}).items():
        if found.identical is not None:
            near = max(found.identical, (found.within.value or 0) if found.within else 0)
            rows[shown_name(part, judge)] = (found.identical, near - found.identical, 1 - near)
    if not rows:
        return
    legend = [LegendKey("blue", "the same in every trial"), LegendKey("orange", "not the same")]
    if any(near for _, near, _ in rows.values()):
        legend[1:] = [
            LegendKey("teal", f"within {part.tolerance or 0:g}"),
            LegendKey("orange", "further apart"),
        ]
    bars = {judge: row if len(legend) == 3 else row[::2] for judge, row in list(rows.items())[:MOST_ROWS]}
    yield Shares("Spread over trials", bars, legend=legend, axis="share of items")
