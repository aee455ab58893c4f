"""Does a judge stand level with people, below them, or is it too soon to say?"""

import math
from collections.abc import Mapping
from typing import Literal

from judgemeter.results.agreement import Calibration
from judgemeter.results.report import CriterionReport
from judgemeter_stats import Estimate, items_to_decide

Standing = Literal["level", "below", "undecided", "unknown"]

# A judge within this much of the ceiling is level with people. A gate sets its own margin.
MARGIN = 0.1
# A figure so near its bar that it would take this many times the labels is not worth settling.
_HOPELESS = 100


def measure(calibration: Calibration, floor: float) -> tuple[Estimate, float]:
    """The figure that decides a judge's standing and its bar: the gap, or without a ceiling the kappa."""
    gap = calibration.ceiling_gap
    if gap is not None and gap.low is not None and gap.n == calibration.kappa.n:
        return gap, -MARGIN
    return calibration.kappa, floor


def standing(part: CriterionReport, judge: str, floor: float) -> Standing:
    calibration = (part.calibration or {}).get(judge)
    if calibration is None:
        return "unknown"
    estimate, bar = measure(calibration, floor)
    if estimate.low is None or estimate.high is None:
        return "unknown"
    if estimate.low >= bar:
        return "level"
    if estimate.high < max(bar, 0) and (estimate.value or 0) < bar:
        return "below"
    best = calibration.kappa.high
    return "below" if best is not None and best < floor and not below_floor(part, floor) else "undecided"


def below_floor(part: CriterionReport, floor: float) -> bool:
    """Whether the people agree too little for any judge to be held against them."""
    return part.ceiling is not None and part.ceiling.value is not None and part.ceiling.value < floor


def short_strata(strata: Mapping[str, CriterionReport], judge: str, floor: float) -> tuple[str, ...]:
    """Strata are many and small, so one where the judge is a little below people is not named."""

    def falls_short(part: CriterionReport) -> bool:
        if standing(part, judge, floor) != "below":
            return False
        calibration = (part.calibration or {})[judge]
        estimate, bar = measure(calibration, floor)
        return (estimate.high or 0) < bar or (calibration.kappa.value or 0) < floor

    return tuple(name for name, part in strata.items() if falls_short(part))


def more_items_needed(estimate: Estimate, bar: float) -> int | None:
    """About how many more items would bring the interval to one side of `bar`, if the value held.

    None where the value is undefined, or all but on the bar.
    """
    total = items_to_decide(estimate, bar)
    if total is None or total >= _HOPELESS * estimate.n:
        return None
    more = max(total - estimate.n, 1)
    step = 10 ** max(1, math.floor(math.log10(more)) - 1)
    return int(math.ceil(more / step) * step)
