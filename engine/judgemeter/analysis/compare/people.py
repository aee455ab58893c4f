"""Whether the new rater agrees with people better or worse than the old one did."""

from math import hypot

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.sections.shift import kappa_change
from judgemeter.results.compare import AgainstPeople
from judgemeter_stats import Estimate, judge_kappa


def against_people(panel: Panel, old_panel: Panel | None, old: str, new: str) -> AgainstPeople | None:
    """`old_panel` holds the people's labels of the old content, where that is not the new content."""
    sides = [side.ranked for side in (old_panel or panel, panel)]
    earlier, later = (side.take(side.scored_by_all((old, new)) & (side.human_count > 0)) for side in sides)
    if not (earlier.size and later.size):
        return None
    before, after = _kappa(earlier, old), _kappa(later, new)
    if old_panel is None:
        difference = kappa_change(later, later.codes[old], later.codes[new])
    else:
        difference = _unpaired(before, after)
    better, worse = (difference.low or 0) > 0, (difference.high or 0) < 0
    return AgainstPeople(before, after, difference, "better" if better else "worse" if worse else "undecided")


def _kappa(panel: Panel, rater: str) -> Estimate:
    options = panel.options(panel.human_count > 0)
    return judge_kappa(panel.human_codes, panel.codes[rater], weights=panel.scale.weights, **options)


def _unpaired(old: Estimate, new: Estimate) -> Estimate:
    """New minus old, with an interval made from the two intervals (Zou and Donner 2008)."""
    n = min(old.n, new.n)
    if old.value is None or new.value is None:
        return Estimate(None, None, None, n, new.basis, old.reason or new.reason)
    value = new.value - old.value
    if old.low is None or old.high is None or new.low is None or new.high is None:
        return Estimate(value, None, None, n, new.basis, old.reason or new.reason)
    down, up = (
        hypot(new.value - new.low, old.high - old.value),
        hypot(new.high - new.value, old.value - old.low),
    )
    return Estimate(value, value - down, value + up, n, new.basis)
