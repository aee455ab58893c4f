"""Finds the strata in which a judge falls short of people, or people disagree, allowing for their number."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.sections.calibration import (
    ENOUGH_DOUBLE_LABELLED,
    ceiling,
    has_ceiling,
    kappa_with_gap,
)
from judgemeter.analysis.sections.section import Inputs
from judgemeter.analysis.sections.standing import Evidence
from judgemeter.analysis.settings import MOST_RESAMPLES
from judgemeter.results.criterion import CriterionReport
from judgemeter_stats import Estimate

# A stratum that is only as good as the bar is named, in any of a family of tests, with at most this chance.
_FALSE_ALARM = 0.025
# Enough draws are made for this many to fall beyond the end of a corrected interval.
_TAIL_DRAWS = 10
# A first look takes few draws and an 80% interval. A stratum whose 95% interval is below the bar has a chance
# under 1e-15 of passing it, so the look only saves the draws of those that would pass anyway.
_FIRST_LOOK = (512, 0.1)

# A stratum and a rater.
Test = tuple[str, str]


def short_strata(part: CriterionReport, inputs: Inputs) -> dict[str, tuple[str, ...]]:
    """For each judge, the strata where it is clearly below people, after Holm's correction over them all."""
    floor, draws, judges = inputs.settings.floor, inputs.settings.resampling, part.calibration or {}
    labelled = (
        {name: one.agreement_panel.with_people for name, one in inputs.strata.items()} if judges else {}
    )

    @cache
    def among_people(name: str) -> float | None:
        return _ceiling(_with_draws(labelled[name], 0, _FALSE_ALARM)).value

    def evidence(name: str, judge: str, resamples: int, tail: float) -> Evidence:
        return Evidence(
            *kappa_with_gap(_with_draws(labelled[name], resamples, tail), judge), among_people(name)
        )

    def holds(name: str, judge: str, resamples: int, tail: float) -> bool:
        return _falls_short(evidence(name, judge, resamples, tail), floor)

    sizes = {
        (name, judge): int((panel.codes[judge] >= 0).sum())
        for name, panel in labelled.items()
        for judge in judges
        if judge in panel.codes
    }
    strata, suspects = part.strata or {}, {}
    for name, judge in _large_enough(sizes, floor):
        if judge in (strata[name].calibration or ()):
            found = Evidence.of(strata[name], judge)
        else:
            found = evidence(name, judge, *_FIRST_LOOK)
            if found.may_be_below(floor) and _is_poor(found, floor):
                found = evidence(name, judge, draws.resamples, _FALSE_ALARM)
        if found.standing(floor) != "unknown":
            suspects[name, judge] = _falls_short(found, floor)
    short = _holm(suspects, draws.resamples, holds)
    return {judge: tuple(name for name, own in short if own == judge) for judge in judges}


def _falls_short(found: Evidence, floor: float) -> bool:
    return found.standing(floor) == "below" and _is_poor(found, floor)


def _is_poor(found: Evidence, floor: float) -> bool:
    """Whether the judge is clearly beyond the margin, or else has a kappa below the floor.

    On a few items, people who happen to agree keep the gap below 0 in every draw, however wide its interval.
    So there the whole interval of kappa must be below the floor.
    """
    estimate, bar = found.deciding(floor)
    kappa = found.kappa.value if estimate.n >= ENOUGH_DOUBLE_LABELLED else found.kappa.high
    return (estimate.high or 0) < bar or (kappa or 0) < floor


def unclear_strata(part: CriterionReport, inputs: Inputs) -> list[str]:
    """The strata where people clearly agree below the floor, after Holm's correction."""
    floor, resamples = inputs.settings.floor, inputs.settings.resampling.resamples

    def high(name: str, resamples: int, tail: float) -> float | None:
        return _ceiling(_with_draws(inputs.strata[name].agreement_panel.with_people, resamples, tail)).high

    def holds(name: str, _: str, resamples: int, tail: float) -> bool:
        return (bound := high(name, resamples, tail)) is not None and bound < floor

    sizes = {
        (name, ""): int((one.agreement_panel.human_count > 1).sum()) for name, one in inputs.strata.items()
    }
    strata, suspects = part.strata or {}, {}
    for name, _ in _large_enough(sizes, floor):
        known = strata[name].ceiling
        if (bound := known.high if known else high(name, *_FIRST_LOOK)) is not None:
            suspects[name, ""] = bound < floor and (bool(known) or holds(name, "", resamples, _FALSE_ALARM))
    return [name for name, _ in _holm(suspects, resamples, holds)]


def _large_enough(sizes: Mapping[Test, int], floor: float) -> list[Test]:
    """The tests with enough items to be significant if every item is a disagreement (Tarone 1990).

    At a kappa of `floor` on two equally common labels, an item is one with a chance of (1 - floor) / 2.
    """
    tests = [test for test, size in sizes.items() if size]
    return [test for test in tests if ((1 - floor) / 2) ** sizes[test] <= _FALSE_ALARM / len(tests)]


def _ceiling(panel: Panel) -> Estimate:
    return ceiling(panel) if has_ceiling(panel) else Estimate(None, None, None, 0)


def _with_draws(panel: Panel, resamples: int, tail: float) -> Panel:
    return replace(panel, resampling=replace(panel.resampling, resamples=resamples, confidence=1 - 2 * tail))


def _holm(
    suspects: Mapping[Test, bool], least_resamples: int, holds: Callable[[str, str, int, float], bool]
) -> Sequence[Test]:
    """The tests marked as suspect that still hold with intervals widened for the number of all the tests.

    Each one that holds leaves a test fewer to correct for, so the rest are tried again (Holm 1979).
    """
    tests, left, holds = len(suspects), [test for test, suspect in suspects.items() if suspect], cache(holds)
    while left:
        tail = _FALSE_ALARM / tests
        resamples = min(max(least_resamples, round(_TAIL_DRAWS / tail)), MOST_RESAMPLES)
        # Once more draws have passed the bar than the whole tail may hold, the other draws cannot matter.
        beyond = round(tail * resamples) + 2
        looks = [
            (size, beyond / size) for size in (2048, 16384) if beyond / _FALSE_ALARM < size < resamples / 2
        ]
        cleared = [
            test for test in left if not all(holds(*test, *look) for look in [*looks, (resamples, tail)])
        ]
        if len(cleared) == len(left):
            break
        tests, left = tests - len(left) + len(cleared), cleared
    return [test for test, suspect in suspects.items() if suspect and test not in left]
