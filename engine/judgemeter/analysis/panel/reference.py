"""People's labels or scores in the forms that a judge's scores are compared with."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judgemeter.analysis.panel.panel import ABSENT, ORIGINAL, Panel
from judgemeter.analysis.panel.scores import mean_of_present
from judgemeter.spec.scale import LabelCodes, Mask, Numbers, label_number
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import ScaleAssumed


@dataclass(frozen=True, eq=False)
class Split:
    """People's labels in two classes: those that a threshold is meant to find, and the rest."""

    sought: tuple[str, ...]
    rest: tuple[str, ...]
    # Whether the sought labels are meant to go with low scores.
    below: bool
    # For each item, the share of its people who gave a sought label, or NaN.
    share: Numbers

    @cached_property
    def found(self) -> Numbers:
        """1 where most people gave a sought label, 0 where most did not, and NaN where they tied."""
        return np.where(self.share > 0.5, 1.0, np.where(self.share < 0.5, 0.0, np.nan))

    @property
    def high(self) -> Numbers:
        """Like `found`, for the class that is meant to have the higher scores."""
        return 1 - self.found if self.below else self.found


@dataclass(frozen=True, eq=False)
class Reference:
    # For each item, the number that the judge's score is meant to rise with, or NaN.
    mean: Numbers
    split: Split | None
    # The labels of an ordered scale, from that of the lowest scores to that of the highest.
    steps: tuple[str, ...]
    # Items x people: each label's place in `steps`, or ABSENT.
    places: LabelCodes


def labelled(panel: Panel) -> Mask:
    """The items that have a person's label or score."""
    if not panel.all_humans:
        return np.zeros(panel.size, bool)
    mean = panel.human_mean
    return np.asarray(panel.human_count > 0) | (False if mean is None else ~np.isnan(mean))


def given(panel: Panel, judge: str) -> Mask:
    """The items that the judge was asked about, whether it gives labels or scores."""
    codes = panel.codes[judge] if judge in panel.codes else panel.scores[judge].codes[0, ORIGINAL]
    return np.asarray(codes != ABSENT)


def on_another_scale(panel: Panel, judge: str) -> bool:
    """Whether the judge's labels are of a longer scale than the people's, as 0 to 100 is beside 1 to 5."""
    if judge in panel.scores or not panel.humans:
        return False
    used, own = np.unique(panel.human_codes[panel.human_codes >= 0]), panel.codes[judge]
    own = own[(own >= 0) & (panel.human_count > 0)]
    if panel.scale.has_mean and set(panel.scale.scores(used)) == {0, 1}:
        # A score from 0 to 1 may sit at its ends on most items.
        values = panel.scale.scores(np.unique(own))
        if ((values > 0) & (values < 1)).sum() > 2:
            return True
    return bool(2 < 2 * len(used) <= len(panel.scale.labels) and 3 * np.isin(own, used).sum() < 2 * len(own))


def numbers_among_words(panel: Panel, judge: str) -> bool:
    """Whether the judge's labels are its scores, on a scale that has people's words beside them."""
    both = judge in panel.scores and judge in panel.codes and not panel.scale.cuts(judge)
    if not both or panel.scale.numeric:
        return False
    return all(
        label_number(panel.scale.labels[c]) is not None for c in np.unique(panel.codes[judge]) if c >= 0
    )


def shares_no_scale(dataset: Dataset, panel: Panel, judge: str) -> bool:
    """Whether the judge's labels are so plainly of another scale that kappa on them says nothing.

    A harsh judge also gives numbers that no person gave, and its kappa must still count against it.
    """
    if not panel.humans or judge not in panel.codes:
        return False
    if numbers_among_words(panel, judge):
        return True
    assumed = any(fact.criterion == panel.criterion for fact in dataset.facts_of(ScaleAssumed))
    if not (assumed and panel.scale.has_mean and on_another_scale(panel, judge)):
        return False
    people, own = (panel.scale.scores(c[c >= 0]) for c in (panel.human_codes, panel.codes[judge]))
    shares = own.min() >= 0 and own.max() <= 1 and (own % 1).any() and not (people % 1).any()
    return bool(shares or own.max() >= 2 * np.abs(people).max())


def reference(panel: Panel, judge: str) -> Reference:
    scale, people = panel.scale, panel.human_codes
    steps = list(scale.rising) if panel.humans else []
    # Labels, and the expected label, follow the scale's own numbers whichever label is called high.
    by_value = scale.ordered and judge in panel.codes and not scale.cuts(judge)
    if by_value:
        steps.sort(key=lambda label: scale.values[scale.labels.index(label)])
    if on_another_scale(panel, judge) or numbers_among_words(panel, judge):
        steps = [label for label in steps if (people == scale.labels.index(label)).any()]
    place = np.array([*(steps.index(x) if x in steps else ABSENT for x in scale.labels), ABSENT], np.int16)
    places = place[people]
    split, mean = _split(panel, steps, places, by_value), panel.human_mean
    if mean is None:
        mean = np.full(panel.size, np.nan) if split is None else -split.share if split.below else split.share
    elif len(steps) > 1 and not any(human in panel.scores for human in panel.humans):
        lowest, highest = (scale.values[scale.labels.index(steps[end])] for end in (0, -1))
        mean = mean if lowest < highest else -mean
    # Rounding keeps equal means tied, in whichever order their labels were added up.
    return Reference(_rounded(mean), split, tuple(steps) if scale.ordered else (), places)


def _rounded(values: Numbers) -> Numbers:
    size = np.nanmax(np.abs(values), initial=0)
    return values.round(12 - int(np.log10(size))) if size else values


def _split(panel: Panel, steps: list[str], places: LabelCodes, by_value: bool) -> Split | None:
    """The flagged labels are sought. Without a flag, the lower of two labels is, or all but `high`."""
    scale = panel.scale
    sought = [label for label in steps if label in scale.flag]
    if not 0 < len(sought) < len(steps):
        if len(steps) != 2 and (scale.ordered or scale.high not in steps):
            return None
        sought = steps[:1] if len(steps) == 2 else [label for label in steps if label != scale.high]
    below = steps[-1] not in sought if scale.ordered or by_value else scale.high not in sought
    votes = np.append(np.isin(steps, sought), np.nan)[places]
    rest = tuple(label for label in steps if label not in sought)
    return Split(tuple(sought), rest, below, mean_of_present(votes.T))
