"""Each item's value as a number, by people and by every judge, for figures that use all judges together."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from judgemeter.analysis.panel.panel import Panel
from judgemeter.spec.scale import LabelCodes, Mask, Numbers

Figure = Literal["mean", "pass_rate", "strength"]

# A judge's scores count as being on the people's scale if this share of them lies between its ends.
_ON_SCALE = 0.8
_LONG_SCALE = 21


@dataclass(frozen=True, eq=False)
class Values:
    """Each array has one number for each item, and NaN where there is none."""

    figure: Figure
    # The lowest and the highest value that an item can have, if they are known.
    ends: tuple[float, float] | None
    people: Numbers
    # What each judge says, on any scale. A judge can have several columns, such as its flag and its score.
    predictors: Mapping[tuple[str, str], Numbers]
    # The verdicts of the judges that answer on the people's scale.
    verdicts: Mapping[str, Numbers]
    # The labelled items to which people say that the question does not apply.
    inapplicable: Mask

    @property
    def labelled(self) -> Mask:
        return ~np.isnan(self.people) | self.inapplicable


def mean_of(rows: Iterable[Numbers], size: int) -> Numbers:
    """Each item's mean over the rows that have a number for it."""
    total, count = np.zeros(size), np.zeros(size)
    for row in rows:
        total += np.nan_to_num(row)
        count += ~np.isnan(row)
    return total / np.where(count, count, np.nan)


def values_of(panel: Panel) -> Values | None:
    """Whether each item passes, or else its score. None if the scale has neither a flag nor an order."""
    scale = panel.scale
    if scale.flag and (panel.humans or (panel.judges and not panel.all_humans)):
        return _pass_values(panel)
    if panel.humans and panel.human_mean is None:
        # The judges' scores have an order, but using them alone would ignore people's labels.
        return None
    return _mean_values(panel) if scale.ordered or panel.scores else None


def vote_values(panel: Panel, first: Collection[str], second: Collection[str]) -> Values:
    """1 where the first system wins by one of the labels `first`, 0 where the second does, and else 0.5."""
    worth = np.array([1 if label in first else 0 if label in second else 0.5 for label in panel.scale.labels])

    def wins(codes: LabelCodes) -> Numbers:
        return np.where(codes >= 0, worth[codes.clip(min=0)], np.nan)

    people, verdicts = mean_of(wins(panel.human_codes).T, panel.size), _by_judge(panel, wins)
    predictors = _named("wins", verdicts) | _named("score", _scores(panel))
    return Values(
        "strength", None, people, predictors, _primaries(panel, verdicts), np.zeros(panel.size, bool)
    )


def _pass_values(panel: Panel) -> Values:
    """An item passes if most people did not flag it, and counts as half where they tied."""
    scale = panel.scale

    def passes(codes: LabelCodes) -> Numbers:
        return np.where(codes >= 0, ~scale.flags(codes), np.nan)

    people = (1 + np.sign(mean_of(passes(panel.human_codes).T, panel.size) - 0.5)) / 2
    verdicts = _by_judge(panel, passes)
    grades = _by_judge(panel, scale.scores) if scale.ordered else {}
    predictors = _named("passes", verdicts) | _named("score", grades | _scores(panel))
    return Values(
        "pass_rate", (0, 1), people, predictors, _primaries(panel, verdicts), np.zeros(panel.size, bool)
    )


def _mean_values(panel: Panel) -> Values:
    scale, scores = panel.scale, _scores(panel)
    grades = _by_judge(panel, scale.scores) if scale.ordered else {}
    people = np.full(panel.size, np.nan) if panel.human_mean is None else panel.human_mean
    by_score = any(rater in panel.scores for rater in panel.all_humans or panel.all_judges)
    declared = (scale.range[0], scale.range[1]) if scale.range else None
    ends = declared if by_score or not scale.ordered else scale.ends
    verdicts = grades | scores
    if not np.isnan(people).all():
        given = float(np.nanmin(people)), float(np.nanmax(people))
        # A judge that gives whole numbers up to 100 stretches an inferred scale far beyond people's 1 to 5.
        stretched = not by_score and len(scale.labels) > _LONG_SCALE and given[1] - given[0] < scale.span / 4
        ends = given if stretched else ends
        checked = grades | scores if stretched else scores
        on_scale = {judge: own for judge, own in checked.items() if _lies_within(own, *(ends or given))}
        verdicts = ({} if by_score or stretched else grades) | on_scale
    inapplicable = np.isnan(people) & (panel.human_count > 0)
    return Values(
        "mean", ends, people, _named("score", grades | scores), _primaries(panel, verdicts), inapplicable
    )


def _lies_within(scores: Numbers, low: float, high: float) -> bool:
    known, slack = scores[~np.isnan(scores)], (high - low) / 20
    return bool(len(known) and np.mean((known >= low - slack) & (known <= high + slack)) >= _ON_SCALE)


def _by_judge(panel: Panel, value: Callable[[LabelCodes], Numbers]) -> dict[str, Numbers]:
    """Each judge's mean over its trials and both orders."""
    calls = {judge: panel.calls[judge].reshape(-1, panel.size) for judge in _unmarked(panel, panel.judges)}
    return {judge: mean_of(value(codes), panel.size) for judge, codes in calls.items()}


def _scores(panel: Panel) -> dict[str, Numbers]:
    calls = {j: panel.scores[j].calls for j in _unmarked(panel, panel.all_judges) if j in panel.scores}
    return {judge: mean_of(own.reshape(-1, panel.size), panel.size) for judge, own in calls.items()}


def _unmarked(panel: Panel, judges: Collection[str]) -> list[str]:
    """A panel repeats its judges, and a judge of hard items has verdicts where people have labels."""
    plain = [judge for judge in judges if not panel.about(judge).role]
    return plain or [judge for judge in judges if panel.about(judge).is_panel]


def _named(kind: str, columns: Mapping[str, Numbers]) -> dict[tuple[str, str], Numbers]:
    return {(judge, kind): column for judge, column in columns.items()}


def _primaries(panel: Panel, verdicts: Mapping[str, Numbers]) -> dict[str, Numbers]:
    return {judge: own for judge, own in verdicts.items() if not panel.about(judge).fallback_for}
