"""Measures the shift between two raters, and calls it drift, stable or undecided."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from judgemeter.analysis.compare.buckets import REGRESSES, Buckets, buckets_of
from judgemeter.analysis.compare.decision import unanswered
from judgemeter.analysis.compare.people import against_people, scores_against_people
from judgemeter.analysis.compare.scores import (
    by_scores,
    score_agreement,
    score_buckets,
    score_figures,
    score_margin,
)
from judgemeter.analysis.compare.side_by_side import NEW, OLD, versions_of
from judgemeter.analysis.panel.panel import ABSENT, ORIGINAL, Panel
from judgemeter.analysis.panel.sampling import Resampling
from judgemeter.analysis.record.pinning import differences
from judgemeter.analysis.report.cautions import panel_warnings
from judgemeter.analysis.sections.shift import default_margin, shift, shift_p_value, within
from judgemeter.errors import InputError
from judgemeter.results.compare import Change, CompareResult, Comparison, Drift
from judgemeter.results.notice import Notice
from judgemeter.results.wording import counted, interval, listed, signed
from judgemeter.spec.scale import LabelCodes
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.versions import ItemVersions
from judgemeter_stats import Estimate, holm, kappa_difference

# The chance that a result reports drift anywhere when nothing has drifted.
FALSE_DRIFT = 0.05
# Nothing is stable if the kappa of old with new is shown to lie this far below the old rater's with itself,
KAPPA_LOSS = 0.1
# or, where the old rater has one trial, below this.
LEAST_KAPPA = 0.4


@dataclass(frozen=True)
class CompareSettings:
    """The arguments of `judgemeter.compare`, which describes them. `cuts` are its `bins`."""

    old_rater: str | None
    new_rater: str | None
    same_source: bool
    criteria: Sequence[str]
    by: str | None
    cuts: Sequence[float]
    margin: float | None
    tolerance: float | None
    resampling: Resampling
    examples: int

    def __post_init__(self) -> None:
        for name, size in (
            ("margin", self.margin),
            ("tolerance", self.tolerance),
            ("examples", self.examples),
        ):
            if size is not None and not 0 <= size < math.inf:
                raise InputError(f"--{name} cannot be {size}. Give a number, 0 or more.")


def compare_panels(
    joint: Dataset,
    panels: Mapping[str, Panel],
    old_panels: Mapping[str, Panel],
    pairs: Sequence[tuple[str, str]],
    settings: CompareSettings,
    warnings: Sequence[Notice],
) -> CompareResult:
    """Compare each pair of raters on each criterion. `panels` hold both sources side by side.

    `old_panels` have the old source's people in place of the new one's, where the content differs.
    """
    sampled, versions = joint.design.sampled, versions_of(joint)
    cases = [
        (panel, old, new, _buckets(panel, old + OLD, new + NEW, settings, sampled))
        for panel in panels.values()
        for old, new in pairs
        if by_scores(panel, old + OLD, new + NEW) or {old + OLD, new + NEW} <= {*panel.codes}
    ]
    if not cases:
        raise InputError(
            "The two raters have no criterion in common. Choose with --old-rater and --new-rater."
        )
    # No p-value is below 1 / flips, and Holm multiplies the smallest by the number of tests.
    flips = int(2 / FALSE_DRIFT) * sum(1 + len(buckets.members) for *_, buckets in cases)
    drafts: list[Comparison] = []
    cautions: list[Notice] = []
    for panel, old, new, buckets in cases:
        if by_scores(panel, old + OLD, new + NEW):
            draft = _score_comparison(panel, old, new, settings, flips)
            people = scores_against_people(panel, old_panels.get(panel.criterion), old + OLD, new + NEW)
        else:
            draft = _comparison(panel, old, new, buckets, settings.margin, flips)
            people = against_people(panel, old_panels.get(panel.criterion), old + OLD, new + NEW)
        draft = replace(draft, against_people=people, _unanswered=unanswered(panel, old + OLD, new + NEW))
        drafts.append(_with_versions(draft, versions) if versions and versions.changed else draft)
        cautions += _cautions(panel, drafts[-1], buckets)
    raw = [change.p_value for draft in drafts for change in (draft, *draft.strata.values())]
    corrected = iter(holm(raw))
    unlike = [
        None if draft.reason else _unlike(panel, old + OLD, new + NEW, draft.kappa)
        for (panel, old, new, _), draft in zip(cases, drafts, strict=True)
    ]
    comparisons = tuple(
        _decided(draft, corrected, own, stated=settings.margin is not None)
        for draft, own in zip(drafts, unlike, strict=True)
    )
    # If every figure is weighted, the items without a weight, such as the rest of production, are in none.
    weighted = all(comparison.within.basis == "population" for comparison in comparisons)
    notices = [*warnings, *panel_warnings(panels, sampled, all_weighted=weighted), *cautions]
    return CompareResult(warnings=tuple(dict.fromkeys(notices)), comparisons=comparisons)


def _buckets(panel: Panel, old: str, new: str, settings: CompareSettings, sampled: str | None) -> Buckets:
    if by_scores(panel, old, new):
        return score_buckets(panel, old, new, settings.by, [*settings.cuts])[0]
    return buckets_of(panel, old, new, settings.by, settings.cuts, sampled)


def _score_comparison(panel: Panel, old: str, new: str, settings: CompareSettings, flips: int) -> Comparison:
    a, b = panel.scores[old + OLD].values, panel.scores[new + NEW].values
    before, after = panel.about(old + OLD), panel.about(new + NEW)
    buckets, baseline = score_buckets(panel, old + OLD, new + NEW, settings.by, [*settings.cuts])
    strata, reason = {}, f"{REGRESSES.capitalize()}."
    for name, items in buckets.members.items():
        change = Change(**score_figures(panel.take(items), baseline[items], b[items], flips))
        strata[name] = replace(change, p_value=None, reason=reason) if buckets.regresses else change
    return Comparison(
        **score_figures(panel, a, b, flips),
        criterion=panel.criterion,
        old=old,
        new=new,
        labels=(),
        confusion=(),
        shift_in="mean",
        margin=score_margin(panel, a, b) if settings.margin is None else settings.margin,
        tolerance=panel.scale.tolerance or 0.0,
        only_old=int((~np.isnan(a) & np.isnan(b)).sum()),
        only_new=int((np.isnan(a) & ~np.isnan(b)).sum()),
        strata=strata,
        by=buckets.by,
        baseline_trial=buckets.trial if strata else None,
        differences=tuple(differences(before, after)) if before.fingerprint and after.fingerprint else None,
    )


def _comparison(
    panel: Panel, old: str, new: str, buckets: Buckets, margin: float | None, flips: int
) -> Comparison:
    """A draft of one comparison, with uncorrected p-values and no verdicts yet."""
    a, b = panel.codes[old + OLD], panel.codes[new + NEW]
    before, after = panel.about(old + OLD), panel.about(new + NEW)
    strata, reason = {}, f"{REGRESSES.capitalize()}."
    for name, items in buckets.members.items():
        change = Change(**_figures(panel.take(items), buckets.baseline[items], b[items], flips))
        strata[name] = replace(change, p_value=None, reason=reason) if buckets.regresses else change
    return Comparison(
        **_figures(panel, a, b, flips),
        criterion=panel.criterion,
        old=old,
        new=new,
        labels=panel.scale.labels,
        confusion=tuple(map(tuple, panel.table(a, b).counts)),
        shift_in="mean" if panel.scale.ordered else "flag_rate",
        margin=default_margin(panel) if margin is None else margin,
        tolerance=panel.scale.tolerance or 0.0,
        only_old=int(((a >= 0) & (b < 0)).sum()),
        only_new=int(((a < 0) & (b >= 0)).sum()),
        strata=strata,
        by=buckets.by,
        baseline_trial=buckets.trial if strata else None,
        differences=tuple(differences(before, after)) if before.fingerprint and after.fingerprint else None,
    )


def _with_versions(draft: Comparison, versions: ItemVersions) -> Comparison:
    draft = replace(draft, content_changed=len(versions.changed))
    if not versions.two_systems:
        return draft
    reason = f"{versions.summary}, so these are two systems and the shift is not drift."
    strata = {name: replace(change, p_value=None, reason=reason) for name, change in draft.strata.items()}
    return replace(draft, p_value=None, reason=reason, strata=strata)


def _figures(panel: Panel, a: LabelCodes, b: LabelCodes, flips: int) -> dict[str, Any]:
    both = (a >= 0) & (b >= 0)
    return {
        "n": int(both.sum()),
        "changed": int((both & (a != b)).sum()),
        "kappa": panel.ranked_table(a, b).kappa(panel.scale.weights),
        "within": within(panel, a, b),
        "shift": shift(panel, a, b),
        "p_value": shift_p_value(panel, a, b, flips),
        "verdict": "undecided",
        "reason": "",
    }


def _unlike(panel: Panel, old: str, new: str, kappa: Estimate) -> tuple[Drift, str] | None:
    """A verdict for raters who are shown to differ item by item, however well their means agree."""
    if by_scores(panel, old, new):
        alike = score_agreement(panel, panel.scores[old].values, panel.scores[new].values)
        apart = alike.high is not None and alike.high < LEAST_KAPPA
        return ("undecided", f"The two agree little item by item: ICC {interval(alike)}.") if apart else None
    panel = panel.ranked
    first, later, calls = panel.codes[old], panel.codes[new], panel.calls[old]
    if len(calls) > 1 and (items := (first >= 0) & (later >= 0) & (calls[1, ORIGINAL] >= 0)).any():
        options = {"weights": panel.scale.weights, **panel.options(items)}
        loss = kappa_difference(first[items, None], calls[1, ORIGINAL][items], later[items], **options)
        if loss.high is not None and loss.high < -KAPPA_LOSS:
            return "drift", (
                "The new rater agrees with the old one less than the old one agrees with itself: kappa "
                f"changes by {interval(loss, signed)}."
            )
    elif kappa.high is not None and kappa.high < LEAST_KAPPA:
        return "undecided", (
            f"The two agree little item by item: kappa {interval(kappa)}. A second trial of the old rater "
            "would show whether that is drift or its own noise."
        )
    return None


def _decided(
    draft: Comparison, corrected: Iterator[float | None], unlike: tuple[Drift, str] | None, *, stated: bool
) -> Comparison:
    def decide(change: Change) -> dict[str, Any]:
        p_value = next(corrected)
        verdict, reason = _verdict(change, p_value, draft, stated)
        return {"p_value": p_value, "verdict": verdict, "reason": reason}

    whole = decide(draft)
    strata = {name: replace(change, **decide(change)) for name, change in draft.strata.items()}
    drifting = [name for name, change in strata.items() if change.verdict == "drift"]
    if drifting and whole["verdict"] != "drift":
        reason = f"The overall shift hides drift in {listed(drifting)}."
        whole |= {"verdict": "drift", "reason": reason}
    elif unlike and (whole["verdict"] == "stable" or (whole["verdict"], unlike[0]) == ("undecided", "drift")):
        whole |= {"verdict": unlike[0], "reason": unlike[1]}
    elif whole["verdict"] == "stable" and (doubtful := _doubtful(strata, draft.margin)):
        reason = f"The overall shift is small, but it could hide drift in {listed(doubtful, 6)}."
        whole |= {"verdict": "undecided", "reason": reason}
    return replace(draft, strata=strata, **whole)


def _doubtful(strata: Mapping[str, Change], margin: float) -> list[str]:
    """The undecided strata that moved beyond the margin or, if no stratum is stable, may have."""
    none_stable = all(change.verdict != "stable" for change in strata.values())

    def beyond(change: Change) -> bool:
        low, high = change.shift.low or 0, change.shift.high or 0
        # Regression to the mean moves a bucket that has no test, so only a large move counts there.
        if none_stable and change.p_value is not None:
            return low < -margin or high > margin
        bar = 2 * margin if change.p_value is None else margin
        return high < -bar or low > bar

    return [name for name, change in strata.items() if change.verdict == "undecided" and beyond(change)]


def _verdict(change: Change, p_value: float | None, whole: Comparison, stated: bool) -> tuple[Drift, str]:
    """A real shift inside the margin is stable only if the user `stated` that margin."""
    low, high = change.shift.low, change.shift.high
    if change.reason:
        return "undecided", change.reason
    if low is None or high is None:
        cause = (change.shift.reason or "no items").rstrip(".")
        return "undecided", f"The shift cannot be measured: {cause}."
    inside = -whole.margin <= low and high <= whole.margin
    margin = f"{whole.margin:g}" if whole.shift_in == "mean" else f"{100 * whole.margin:g} points"
    if p_value is not None and p_value < FALSE_DRIFT and not (stated and inside):
        return "drift", "The shift is more than chance would give."
    if inside:
        return "stable", f"The whole interval of the shift is within ±{margin}."
    if low > 0 or high < 0:
        beyond = f"its interval reaches beyond ±{margin}"
        return "undecided", f"The shift is too near chance to call drift, as its p-value shows, and {beyond}."
    return "undecided", f"Chance could give this shift, but its interval reaches beyond ±{margin}."


def _cautions(panel: Panel, draft: Comparison, buckets: Buckets) -> Iterator[Notice]:
    if buckets.regresses and draft.strata:
        yield Notice(
            "regression_to_mean",
            f"Buckets of {draft.old}'s own labels move toward the middle with no drift at all, so they are "
            "undecided. Score the items with the old judge a second time (trials = 2), or use --by with a "
            "field that does not come from its labels. Two trials of the new judge also do, if the items "
            "have design weights or the spec says that they were drawn at random.",
        )
    if buckets.repeats_itself:
        yield Notice(
            "identical_trials",
            f"{draft.criterion}: the second trial of {draft.old} repeats its first on every item. If a cache "
            "answered it, it is no second baseline, and the buckets' shifts include regression to the mean.",
        )
    unshared = (panel.outcomes(draft.new + NEW) != ABSENT) & (panel.outcomes(draft.old + OLD) == ABSENT)
    if unshared.any():
        yield Notice(
            "not_in_old",
            f"{draft.new} has {counted(int(unshared.sum()), 'item')} that the old rater was never given. "
            "They are left out. If that is a surprise, check that the item ids match.",
        )
    for rater in (draft.old + OLD, draft.new + NEW):
        if len(served := panel.about(rater).models_served) > 1 and not panel.about(rater).is_panel:
            yield Notice("served_model_changed", f"{rater} was served by several models: {listed(served)}.")
