"""Decides whether each judge is level with people, below them or undecided, and words the findings."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from judgemeter.analysis.sections.section import FEW, Inputs, lacks_many
from judgemeter.results.criterion import Calibration, CriterionReport, Finding
from judgemeter.results.wording import against, bounds, counted, figure, interval, listed, number, percent
from judgemeter_stats import Estimate, items_to_decide

Standing = Literal["level", "below", "undecided", "unknown"]

# A judge within this much of the ceiling is level with people. A gate sets its own margin.
MARGIN = 0.1
# More labels are not suggested if a decision would take this many times as many.
_HOPELESS = 100
_NO_TEST = "That shows little while people disagree."


@dataclass(frozen=True)
class Evidence:
    """The figures that decide where a judge stands."""

    kappa: Estimate
    gap: Estimate | None
    ceiling: float | None = None

    @classmethod
    def of(cls, part: CriterionReport, judge: str) -> "Evidence":
        own = (part.calibration or {})[judge]
        return cls(own.kappa, own.ceiling_gap, part.ceiling.value if part.ceiling else None)

    def deciding(self, floor: float) -> tuple[Estimate, float]:
        """The deciding figure and its threshold: the gap to the ceiling, or kappa if there is no ceiling."""
        if self.gap is not None and self.gap.low is not None and self.gap.n == self.kappa.n:
            return self.gap, -MARGIN
        return self.kappa, floor

    def standing(self, floor: float) -> Standing:
        estimate, bar = self.deciding(floor)
        if estimate.low is None or estimate.high is None:
            return "unknown"
        if estimate.low >= bar:
            return "level"
        return "below" if self.may_be_below(floor) else "undecided"

    def may_be_below(self, floor: float) -> bool:
        """Whether an upper bound rules the judge out. A lower bound may still show it level with people."""
        (estimate, bar), best = self.deciding(floor), self.kappa.high
        if estimate.high is not None and estimate.high < max(bar, 0) and (estimate.value or 0) < bar:
            return True
        return best is not None and best < floor and (self.ceiling is None or self.ceiling >= floor)


def deciding_figure(calibration: Calibration, floor: float) -> tuple[Estimate, float]:
    return Evidence(calibration.kappa, calibration.ceiling_gap).deciding(floor)


def standing(part: CriterionReport, judge: str, floor: float) -> Standing:
    return Evidence.of(part, judge).standing(floor) if judge in (part.calibration or ()) else "unknown"


def below_floor(part: CriterionReport, floor: float) -> bool:
    """Whether the people agree too little for any judge to be compared with them."""
    return part.ceiling is not None and part.ceiling.value is not None and part.ceiling.value < floor


def more_items_needed(estimate: Estimate, bar: float) -> int | None:
    """About how many more items would bring the interval to one side of `bar`, if the value held.

    Returns None if the value is undefined or almost equal to `bar`.
    """
    total = items_to_decide(estimate, bar)
    if total is None or total >= _HOPELESS * estimate.n:
        return None
    more = max(total - estimate.n, 1)
    step = 10 ** max(1, math.floor(math.log10(more)) - 1)
    return int(math.ceil(more / step) * step)


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    """Low agreement among people comes first, because it undermines every finding about a judge."""
    floor = inputs.settings.floor
    judges = {j: c for j, c in (part.calibration or {}).items() if not part.raters[j].fallback_for}
    stop = below_floor(part, floor)
    if stop or not (judges or part.scores):
        yield from _people(part, floor)
    if len(judges) > FEW:
        yield _many_judges(part, judges, floor)
    else:
        yield from (_one_judge(part, judge, calibration, floor) for judge, calibration in judges.items())
    if judges and not stop:
        yield from (finding for finding in _people(part, floor) if finding.level != "note")
    yield from _leakage(judges)
    people = sum(rater.kind == "human" and bool(rater.counts) for rater in part.raters.values())
    if part.ceiling is None and (judges or people > 1):
        yield Finding(
            "no_ceiling",
            "caution",
            "No item has labels from two people, so how far people agree is unknown. Have a second person "
            "label some of the same items.",
        )


def findings_after_scores(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    """Where every judge gives scores, the advice on them is the headline and the people's kappa follows."""
    labelling = any(not part.raters[judge].fallback_for for judge in part.calibration or ())
    if part.scores and not labelling and not below_floor(part, inputs.settings.floor):
        yield from _people(part, inputs.settings.floor)


def _people(part: CriterionReport, floor: float) -> Iterator[Finding]:
    ceiling = part.ceiling
    if ceiling is None:
        return
    if ceiling.value is None:
        yield Finding(
            "ceiling_undefined",
            "caution",
            f"The people's kappa is undefined: {ceiling.reason}. Label a sample that holds the other labels.",
        )
        return
    figures = (
        f"kappa {f'{against(ceiling.value, floor)} {bounds(ceiling)}'.rstrip()} on "
        f"{part._unit.counted(ceiling.n)}{_cohen(part, ceiling.value, floor)}, raw agreement "
        f"{figure(part.human_agreement, percent)}"
    )
    if ceiling.value < floor:
        yield Finding(
            "people_disagree",
            "stop",
            f"People agree too little: {figures}. That is below the floor of {floor:g}. Stop and rewrite the "
            "rubric; until people agree, no gate on a judge passes.",
        )
    elif ceiling.low is None or ceiling.low < floor:
        yield Finding(
            "too_few_labels",
            "caution",
            f"People seem to agree ({figures}), but the interval reaches below the floor of {floor:g}. "
            + _more_labels(part, more_items_needed(ceiling, floor)),
        )
    else:
        yield Finding("people_agree", "note", f"People agree well enough to test a judge against: {figures}.")


def _cohen(part: CriterionReport, ceiling: float, floor: float) -> str:
    """The ceiling pools the people's label shares, so two people's own kappa can read a little higher."""
    pairs = [pair for pair in part.pairs or () if part.raters[pair.b].kind == "human"]
    if len(pairs) != 1 or pairs[0].kappa.value is None:
        return ""
    own = against(pairs[0].kappa.value, floor)
    return "" if own == against(ceiling, floor) else f" (Cohen's kappa of the two: {own})"


def _one_judge(part: CriterionReport, judge: str, calibration: Calibration, floor: float) -> Finding:
    kappa = calibration.kappa
    estimate, bar = deciding_figure(calibration, floor)
    place = standing(part, judge, floor)
    if place == "unknown":
        return Finding(
            "not_calibrated", "caution", f"{judge} cannot be compared with people: {kappa.reason}."
        )
    figures = f"kappa {interval(kappa)} on {part._unit.counted(kappa.n)}"
    by_gap = estimate is not kappa
    if by_gap:
        # The ceiling on this judge's own items, which may be fewer than the people's.
        figures += f", against their {number((kappa.value or 0) - (estimate.value or 0))}"
    if place == "undecided":
        question = f"is within {MARGIN:g} of the human ceiling" if by_gap else f"reaches kappa {floor:g}"
        more = _more_labels(part, more_items_needed(estimate, bar))
        if below_floor(part, floor):
            more = "More labels will not help while people disagree."
        return Finding(
            "too_few_labels", "caution", f"Too few labels to say if {judge} {question}: {figures}. {more}"
        )
    if place == "level" and by_gap:
        sentence = f"{judge} agrees with people about as well as they agree with each other: {figures}."
        return Finding("at_ceiling", "note", sentence + f" {_NO_TEST}" * below_floor(part, floor))
    if place == "level":
        return Finding("above_floor", "note", f"{judge} agrees well with people: {figures}.")
    if not by_gap:
        sentence = f"{judge} agrees too little with people: {figures}, below the floor of {floor:g}."
        return Finding("below_floor", "caution", sentence)
    how = "well below" if estimate.high is not None and estimate.high < bar else "below"
    return Finding("below_ceiling", "caution", f"{judge} is {how} the human ceiling: {figures}.")


def _many_judges(part: CriterionReport, judges: Mapping[str, Calibration], floor: float) -> Finding:
    whole = {judge: own for judge, own in judges.items() if not lacks_many(part, judge)}
    which = f"{len(judges)} judges"
    if 0 < len(whole) < len(judges):
        judges, which = whole, f"the {counted(len(whole), 'judge')} without many missing verdicts"
    ranked = sorted((c.kappa.value, judge) for judge, c in judges.items() if c.kappa.value is not None)
    if not ranked:
        return Finding("not_calibrated", "caution", "No judge has a defined kappa against people.")
    places = [standing(part, judge, floor) for judge in judges]
    by_gap = any(deciding_figure(c, floor)[0] is not c.kappa for c in judges.values())
    bar = "the human ceiling" if by_gap else f"kappa {floor:g}"
    level, below = places.count("level"), places.count("below")
    groups = [
        (level, "reaches it", "reach it"),
        (below, "falls short", "fall short"),
        (len(places) - level - below, "needs more labels to tell", "need more labels to tell"),
    ]
    tally = ", ".join(counted(*group) for group in groups if group[0])
    if below_floor(part, floor):
        tally += f". {_NO_TEST}".removesuffix(".")
    (worst, last), best = ranked[0], ranked[-1][1]
    return Finding(
        "judges_ranked",
        "note" if level else "caution",
        f"Of {which}, {best} agrees best with people: kappa {interval(judges[best].kappa)}. "
        f"The lowest is {last}, at {number(worst)}. Against {bar}: {tally}.",
    )


def _more_labels(part: CriterionReport, more: int | None) -> str:
    if more is None:
        return "The figure is so close to the threshold that more labels are unlikely to settle it."
    return f"About {part._unit.counted(more, 'more labelled')} would settle it, if the figure stays the same."


def _leakage(judges: Mapping[str, Calibration]) -> Iterator[Finding]:
    gaps = {judge: c.ceiling_gap for judge, c in judges.items() if c.ceiling_gap is not None}
    above = [judge for judge, gap in gaps.items() if (gap.value or 0) >= 0.005]
    clear = [judge for judge in above if (gaps[judge].low or 0) > 0]
    if above:
        yield Finding(
            "above_ceiling",
            "caution" if clear else "note",
            f"Above the human ceiling{'' if clear else ', though within noise'}: {listed(clear or above)}. A "
            "good judge can beat noisy people, but check for leakage: labelled items in the prompt or in "
            "tuning, or people who saw the judge's verdicts.",
        )
