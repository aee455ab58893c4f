"""The figures that a gate can hold.

Each comes with its fillings: the same case with the missing verdicts filled in at each extreme. Whichever
way a bound points, one of those is the filling that hurts it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from judgemeter.analysis.panel.missing import agreeing, extremes, filled, opposed, with_codes
from judgemeter.analysis.panel.panel import ABSENT, Panel
from judgemeter.analysis.panel.slots import FIRST, SECOND, sides
from judgemeter.analysis.sections import calibration, position, raters
from judgemeter.analysis.sections.corrected import correct
from judgemeter.analysis.sections.pairs import alpha
from judgemeter.analysis.sections.shift import kappa_change, shift, within
from judgemeter.spec.scale import LabelCodes
from judgemeter_stats import Estimate


@dataclass(frozen=True, eq=False)
class Case:
    """What one figure is measured on. `baseline` names a rater of the panel."""

    panel: Panel
    judge: str = ""
    label: str | None = None
    baseline: str = ""
    sampled: str | None = None

    @property
    def codes(self) -> LabelCodes:
        return self.panel.codes[self.judge]

    @property
    def old(self) -> LabelCodes:
        return self.panel.codes[self.baseline]

    def given(self, codes: LabelCodes) -> "Case":
        """The same case, had the judge given `codes`."""
        return replace(self, panel=with_codes(self.panel, self.judge, codes))


@dataclass(frozen=True)
class Metric:
    measure: Callable[[Case], Estimate]
    # The case with its missing verdicts filled in at each extreme.
    fillings: Callable[[Case], Iterator[Case]]
    # Whom the figure is about: one judge, the judges together, or the people.
    about: Literal["judge", "judges", "people"] = "judge"
    # What the criterion or the command must offer for the figure to exist at all.
    needs: tuple[str, ...] = ()
    label: Literal["none", "optional", "each"] = "none"
    # What `n` counts, to say how many more are needed.
    unit: str = "items"
    share: bool = False
    # Never a default: a gate on a judge must not quietly pass on another figure.
    only_if_named: bool = False


def undefined(reason: str) -> Estimate:
    return Estimate(None, None, None, 0, reason=reason)


def _as_it_is(case: Case) -> Iterator[Case]:
    yield case


def _against_people(case: Case) -> Iterator[Case]:
    for choose in (opposed, agreeing):
        yield case.given(choose(case.panel, case.codes, case.panel.human_codes))


def _against_baseline(case: Case) -> Iterator[Case]:
    for choose in (opposed, agreeing):
        yield case.given(choose(case.panel, case.codes, case.old[:, None]))


def _on_label(case: Case) -> Iterator[Case]:
    """Each missing verdict as a miss or a false alarm of the label, and as the people's own."""
    panel = case.panel
    code = panel.scale.labels.index(case.label or "")
    wrong = np.where(panel.majority == code, (code + 1) % len(panel.scale.labels), code).astype(np.int16)
    yield case.given(filled(case.codes, wrong))
    yield case.given(filled(case.codes, panel.majority))


def _at_ends(case: Case, worth: np.ndarray) -> Iterator[Case]:
    for code in (np.nanargmin(worth), np.nanargmax(worth)):
        yield case.given(filled(case.codes, int(code)))


def _flag_ends(case: Case) -> Iterator[Case]:
    return _at_ends(case, case.panel.scale.flagged)


def _score_ends(case: Case) -> Iterator[Case]:
    scale = case.panel.scale
    return _at_ends(case, scale.grades(np.arange(len(scale.labels), dtype=np.int16)))


def _with_calls(case: Case, calls: LabelCodes) -> Case:
    return replace(case, panel=replace(case.panel, calls={**case.panel.calls, case.judge: calls}))


def _slot_ends(case: Case) -> Iterator[Case]:
    """An item that lacks an order goes to the first slot twice, to the second twice, or to one response."""
    calls, side = case.panel.calls[case.judge], sides(case.panel)
    first, second = (0, 1) if side is None else ((side == slot).argmax() for slot in (FIRST, SECOND))
    lacking = (calls[0] != ABSENT).any(axis=0) & (calls[0] < 0).any(axis=0)
    for pair in ((first, second), (second, first), (first, first)):
        whole = calls.copy()
        whole[0][:, lacking] = np.array(pair)[:, None]
        yield _with_calls(case, whole)


def _trials(case: Case) -> LabelCodes:
    return case.panel.calls[case.judge][:, 0].T


def _trial_ends(case: Case) -> Iterator[Case]:
    for votes in extremes(case.panel, _trials(case)):
        yield _with_calls(case, votes.T[:, None])


def _judge_ends(case: Case) -> Iterator[Case]:
    panel = case.panel
    for votes in extremes(panel, np.stack([panel.codes[judge] for judge in panel.primaries], axis=1)):
        codes = dict(zip(panel.primaries, votes.T, strict=True))
        yield replace(case, panel=replace(panel, codes={**panel.codes, **codes}))


def _people_within(case: Case) -> Estimate:
    """One rater against one rater: an item weighs 1, shared among its people."""
    panel, people = case.panel, case.panel.human_codes
    if people.shape[1] == 1:
        return within(panel, people[:, 0], case.codes)
    gaps = np.abs(panel.scale.scores(people) - panel.scale.scores(case.codes)[:, None])
    near = panel.scale.within_tolerance(gaps).sum(axis=1) / panel.human_count.clip(min=1)
    return raters.clipped(panel.mean(near, (case.codes >= 0) & (panel.human_count > 0), step=1), 0, 1)


def _whole_trials(case: Case) -> LabelCodes:
    """Items x trials, for the items that have a verdict in every trial."""
    trials = _trials(case)
    return np.where((trials >= 0).all(axis=1, keepdims=True), trials, ABSENT).astype(np.int16)


def _trials_within(case: Case) -> Estimate:
    panel, trials = case.panel, _whole_trials(case)
    if trials.shape[1] < 2:
        return undefined("the judge has one trial")
    return panel.rate(panel.scale.within_tolerance(panel.scale.spread(trials)), trials[:, 0] >= 0)


def _first_slot_bias(case: Case) -> Estimate:
    if not position.has_both_orders(case.panel, case.judge):
        return position.flip_rate(case.panel, case.judge)
    return position.position(case.panel, case.judge).first_slot_bias


def _corrected_rate(case: Case) -> Estimate:
    rate = correct(case.panel, case.judge, case.sampled).rate if case.sampled else None
    return rate or undefined(
        "nothing says how the labelled items were drawn; set humans.sampled or --sampled"
    )


_LABELLED, _DOUBLES = "labelled items", "items with two people's labels"

# By name and by what the figure is measured against. A name's first entry that the data offer is its default.
METRICS: dict[str, dict[str | None, Metric]] = {
    "kappa": {
        "people": Metric(
            lambda c: calibration.kappa(c.panel, c.judge), _against_people, needs=("people",), unit=_LABELLED
        ),
        "baseline": Metric(
            lambda c: c.panel.table(c.old, c.codes).kappa(c.panel.scale.weights),
            _against_baseline,
            needs=("baseline",),
            only_if_named=True,
        ),
    },
    "recall": {
        None: Metric(
            lambda c: calibration.recall(c.panel, c.judge, c.label or ""),
            _on_label,
            needs=("people",),
            label="each",
            unit='items that people label "{label}"',
            share=True,
        )
    },
    "precision": {
        None: Metric(
            lambda c: calibration.precision(c.panel, c.judge, c.label or ""),
            _on_label,
            needs=("people",),
            label="each",
            unit='labelled items that the judge calls "{label}"',
            share=True,
        )
    },
    "ceiling": {
        None: Metric(lambda c: calibration.ceiling(c.panel), _as_it_is, "people", ("doubles",), unit=_DOUBLES)
    },
    "ceiling_gap": {
        None: Metric(
            lambda c: calibration.ceiling_gap(c.panel, c.judge),
            _against_people,
            needs=("doubles",),
            unit=_DOUBLES,
        )
    },
    "flip_rate": {
        None: Metric(
            lambda c: position.flip_rate(c.panel, c.judge), _slot_ends, needs=("orders",), share=True
        )
    },
    "first_slot_bias": {None: Metric(_first_slot_bias, _slot_ends, needs=("orders",))},
    "scored_share": {None: Metric(lambda c: raters.scored_share(c.panel, c.judge), _as_it_is, share=True)},
    "flag_rate": {
        None: Metric(
            lambda c: raters.flag_rate(c.panel, c.judge),
            _flag_ends,
            needs=("flag",),
            label="optional",
            share=True,
        )
    },
    "corrected_rate": {
        None: Metric(_corrected_rate, _flag_ends, needs=("flag", "people"), label="optional", unit=_LABELLED)
    },
    "mean": {None: Metric(lambda c: raters.mean_score(c.panel, c.judge), _score_ends, needs=("numbers",))},
    "alpha": {
        "judges": Metric(
            lambda c: alpha(c.panel, c.panel.matrix(c.panel.primaries)), _judge_ends, "judges", ("judges",)
        ),
        "trials": Metric(lambda c: alpha(c.panel, _whole_trials(c)), _trial_ends, needs=("trials",)),
        "people": Metric(
            lambda c: alpha(c.panel, c.panel.human_codes),
            _as_it_is,
            "people",
            ("doubles",),
            unit=_DOUBLES,
            only_if_named=True,
        ),
    },
    "within": {
        "baseline": Metric(
            lambda c: within(c.panel, c.old, c.codes), _against_baseline, needs=("baseline",), share=True
        ),
        "people": Metric(_people_within, _against_people, needs=("people",), unit=_LABELLED),
        "trials": Metric(_trials_within, _trial_ends, needs=("trials",), share=True),
    },
    "shift": {
        None: Metric(lambda c: shift(c.panel, c.old, c.codes), _score_ends, needs=("baseline", "score"))
    },
    "kappa_change": {
        None: Metric(
            lambda c: kappa_change(c.panel, c.old, c.codes),
            _against_people,
            needs=("baseline", "people"),
            unit=_LABELLED,
        )
    },
}
