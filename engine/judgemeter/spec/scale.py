"""A criterion's scale, which alone decides order, distance, ties, "not applicable", averages and cuts."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

Weights = Literal["none", "linear", "quadratic"]
# A label's code is its position in the scale. A negative code means that there is no label.
LabelCodes = NDArray[np.int16]
Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]

MAX_LABELS = 256
NO_LABEL = -1

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff"))
_TIES = {"tie", "tied", "draw"}
# These mean a tie only in a choice between two responses. In none, minor, major, "none" is a grade.
_TIES_IN_A_PAIR = {"equal", "same", "both", "neither", "none", "similar"}
_SLOT_WORDS = (("1", "2"), ("a", "b"), ("first", "second"), ("left", "right"))
_HEDGES = {"ambiguous", "unsure", "unclear", "uncertain", "unknown", "borderline", "maybe", "applicable"}


def label_text(label: object) -> str:
    """Spell a label from TOML, JSON or Python as the label table does."""
    return str(label).lower() if isinstance(label, bool) else str(label)


def label_number(text: str) -> float | None:
    """The finite number that `text` spells, or None."""
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text)
    return number if math.isfinite(number) else None


def label_key(text: str) -> str | float:
    """A key that is equal for spellings that differ only in case, outer spaces, or as `7` and `7.0` do."""
    plain = unicodedata.normalize("NFKC", text).translate(_INVISIBLE).strip()
    number = label_number(plain)
    return plain.casefold() if number is None else number


def label_words(label: str) -> list[str]:
    """The words and numbers in a label, in lower case: `modelA` gives `model` and `a`."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).casefold())


def names_first_slot(label: str, other: str) -> bool:
    """Whether the first word in which the two differ names the first slot and the second."""
    differing = [(a, b) for a, b in zip(label_words(label), label_words(other), strict=False) if a != b]
    return bool(differing) and differing[0] in _SLOT_WORDS


@dataclass(frozen=True)
class Scale:
    """The labels of one criterion, in order, spelled as the label table spells them.

    The methods take arrays of label codes. An array of `votes` is items x raters.
    """

    labels: tuple[str, ...]
    ordered: bool = False
    weights: Weights = "none"
    flag: tuple[str, ...] = ()
    tolerance: float | None = None
    not_applicable: str | None = None
    # Where it is set, judges give a score in this range and not a label.
    range: tuple[float, ...] | None = None
    # The rising cut points for every rater of scores, and those of single raters, which come first.
    threshold: tuple[float, ...] = ()
    thresholds: Mapping[str, Sequence[float]] = field(default_factory=dict, hash=False)
    # The label of the highest scores, where it is stated.
    high: str | None = None
    # Whether people give scores too. Any labels are then those that the threshold makes.
    people_score: bool = False

    def match(self, text: str) -> str | None:
        """The declared label that the whole of `text` spells, or None. Nothing is guessed or clamped."""
        return text if text in self.labels else self._spellings.get(label_key(text))

    @cached_property
    def _spellings(self) -> dict[str | float, str]:
        return {label_key(label): label for label in self.labels}

    def in_range(self, score: float) -> bool:
        return math.isfinite(score) and (self.range is None or self.range[0] <= score <= self.range[1])

    @property
    def has_threshold(self) -> bool:
        return bool(self.threshold or self.thresholds)

    def cuts(self, rater: str) -> tuple[float, ...]:
        """The thresholds that turn the rater's scores into labels. It is empty if there are none."""
        return tuple(self.thresholds.get(rater, self.threshold))

    @cached_property
    def rising(self) -> tuple[str, ...]:
        """The labels from that of the lowest scores to that of the highest, without "not applicable".

        The highest is `high`, or else the one label that is not flagged, or else the last.
        """
        line = [label for label in self.labels if label != self.not_applicable]
        unflagged = [label for label in line if label not in self.flag]
        high = self.high or (unflagged[0] if len(unflagged) == 1 else None)
        return tuple(reversed(line) if line and high == line[0] else line)

    @property
    def high_label(self) -> str:
        return self.rising[-1]

    def cut(self, scores: Numbers, rater: str) -> LabelCodes:
        """Each score's label. A score at a threshold takes the higher label, and NaN takes NO_LABEL."""
        if not (cuts := self.cuts(rater)):
            return np.full(np.shape(scores), NO_LABEL, np.int16)
        codes = np.array([self.labels.index(label) for label in self.rising])
        steps = np.searchsorted(cuts, scores, side="right")
        return np.where(np.isnan(scores), NO_LABEL, codes[steps]).astype(np.int16)

    def with_order(self, ordered: bool) -> Self:
        """The same labels as an ordered or an unordered scale, with that kind's default weights."""
        if ordered == self.ordered:
            return self
        return replace(self, ordered=ordered, weights="quadratic" if ordered else "none", tolerance=None)

    @cached_property
    def unranked(self) -> int | None:
        """The code of "not applicable" on an ordered scale, where it has no place in the order."""
        return self.labels.index(self.not_applicable) if self.ordered and self.not_applicable else None

    @cached_property
    def ranked(self) -> Self:
        """The scale without its unranked label. Every figure that uses order is measured on this one."""
        if self.unranked is None:
            return self
        labels = tuple(label for label in self.labels if label != self.not_applicable)
        flag = tuple(label for label in self.flag if label in labels)
        return replace(self, labels=labels, flag=flag, not_applicable=None)

    def ranks(self, codes: LabelCodes) -> LabelCodes:
        """`codes` as codes of `ranked`, with NO_LABEL for the unranked label."""
        if self.unranked is None:
            return codes
        return np.where(codes == self.unranked, NO_LABEL, codes - (codes > self.unranked)).astype(np.int16)

    @cached_property
    def numeric(self) -> bool:
        return bool(self.labels) and all(label_number(label) is not None for label in self.ranked.labels)

    @property
    def has_mean(self) -> bool:
        return self.ordered and self.numeric

    @property
    def has_direction(self) -> bool:
        """Whether one rater can be said to grade higher than another, or to flag more."""
        return self.ordered or bool(self.flag)

    @property
    def level(self) -> Literal["ordinal", "nominal"]:
        """The level of measurement, for Krippendorff's alpha."""
        return "ordinal" if self.ordered else "nominal"

    @cached_property
    def values(self) -> tuple[float, ...]:
        """Each label as a float: its number, or for words its position in the declared order.

        The unranked label is NaN.
        """
        if self.unranked is not None:
            return (*self.ranked.values[: self.unranked], math.nan, *self.ranked.values[self.unranked :])
        return tuple(map(float, self.labels if self.numeric else range(len(self.labels))))

    @property
    def ends(self) -> tuple[float, float]:
        return min(self.ranked.values), max(self.ranked.values)

    @property
    def span(self) -> float:
        return self.ends[1] - self.ends[0]

    @cached_property
    def step(self) -> float:
        """The smallest gap between two labels' values."""
        return float(np.diff(np.sort(self.ranked.values)).min(initial=self.span or 1))

    @cached_property
    def flagged(self) -> Mask:
        """For each label, whether it counts as a defect."""
        return np.array([label in self.flag for label in self.labels], bool)

    @cached_property
    def ties(self) -> tuple[str, ...]:
        """The labels that are named as a tie, or written like `A=B`."""
        if not (possible := self._named_as(_TIES | _TIES_IN_A_PAIR)):
            return ()
        rest = [label for label in self.labels if label not in (*possible, self.not_applicable)]
        paired = (any(names_first_slot(a, b) or names_first_slot(b, a) for b in rest) for a in rest)
        # Where both sides are defects, as in "type A" and "type B", "none" says that there is no defect.
        return possible if all(paired) and not {*rest} <= {*self.flag} else self._named_as(_TIES)

    def _named_as(self, words: set[str]) -> tuple[str, ...]:
        return tuple(
            label
            for label in self.labels
            if not words.isdisjoint(label_words(label)) or re.fullmatch(r"\w+ ?= ?\w+", label)
        )

    def is_hedge(self, label: str) -> bool:
        """Whether the label declines to take a side, so that it contradicts no other label."""
        return label in self.ties or not _HEDGES.isdisjoint(label_words(label))

    def scores(self, codes: LabelCodes) -> Numbers:
        """The value of each code, with NaN for the unranked label and where there is no label."""
        return np.where(codes >= 0, np.take(self.values, np.maximum(codes, 0)), np.nan)

    def flags(self, codes: LabelCodes) -> Mask:
        """Where the code is a flagged label. A missing label gives False, so leave those out of a rate."""
        return (codes >= 0) & self.flagged[np.maximum(codes, 0)]

    def applicable(self, codes: LabelCodes) -> Mask:
        """Where the code is a label other than "not applicable"."""
        skipped = self.labels.index(self.not_applicable) if self.not_applicable else NO_LABEL
        return np.asarray((codes >= 0) & (codes != skipped))

    def grades(self, codes: LabelCodes) -> Numbers:
        """The number whose mean shows how a rater grades: the score if ordered, else 1 for a flag and 0.

        It is NaN where there is no label, and for "not applicable" on an ordered scale.
        """
        if self.ordered:
            return self.scores(codes)
        return np.where(codes >= 0, self.flags(codes), np.nan)

    @cached_property
    def distances(self) -> Numbers:
        """Labels x labels: the gap between their values if ordered, else 1 for any two different labels.

        The unranked label is as far from every other label as the two ends are from each other.
        """
        gaps = np.nan_to_num(np.abs(np.subtract.outer(self.values, self.values)), nan=self.span or 1)
        np.fill_diagonal(gaps, 0)
        return np.asarray(gaps if self.ordered else gaps > 0, float)

    @cached_property
    def penalties(self) -> Numbers:
        """Labels x labels: how much each disagreement counts in kappa, under the scale's weights."""
        gaps = self.distances
        return np.asarray({"none": gaps > 0, "linear": gaps, "quadratic": gaps**2}[self.weights], float)

    def within_tolerance(self, gaps: Numbers) -> Mask:
        """Where a gap between two values is no more than the tolerance, allowing for rounding."""
        return gaps <= (self.tolerance or 0) + 1e-9

    def spread(self, votes: LabelCodes) -> Numbers:
        """Each item's highest value minus its lowest, or NaN if it has no ranked label."""
        scores = self.scores(votes)
        return np.asarray(np.fmax.reduce(scores, axis=1) - np.fmin.reduce(scores, axis=1))

    def plurality(self, votes: LabelCodes) -> LabelCodes:
        """Each item's most frequent label, or NO_LABEL if no single label leads."""
        winner = np.full(len(votes), NO_LABEL, np.int16)
        most = np.zeros(len(votes), np.int32)
        # The candidates are the labels, or each rater's votes if there are fewer raters than labels.
        for code in votes.T if votes.shape[1] < len(self.labels) else range(len(self.labels)):
            count = np.add.reduce(code == votes.T, dtype=np.int32) * np.greater_equal(code, 0)
            winner[(count == most) & (winner != code)] = NO_LABEL
            np.copyto(winner, code, where=count > most)
            most = np.maximum(most, count)
        return winner

    def average(self, votes: LabelCodes, *, pairwise: bool = False) -> LabelCodes:
        """One label for each item: the nearest to the mean if ordered, else the most voted.

        Every item needs a vote. A drawn vote gives the scale's label for a tie, or NO_LABEL if it has none.
        The unranked label needs more than half of the votes. `pairwise` says that two responses are compared.
        """
        if self.unranked is not None:
            applies = 2 * (votes == self.unranked).sum(axis=1) <= (votes >= 0).sum(axis=1)
            winner = np.full(len(votes), self.unranked, np.int16)
            ranks = self.ranked.average(self.ranks(votes[applies]))
            winner[applies] = ranks + (ranks >= self.unranked)
            return winner
        if self.ordered:
            return self._nearest_to_mean(votes)
        winner = self.plurality(votes)
        ties = self._named_as(_TIES | _TIES_IN_A_PAIR) if pairwise else self.ties
        if len(ties) == 1:
            tie, drawn = self.labels.index(ties[0]), winner == NO_LABEL
            # One vote for a tie and one for a win make a win.
            winner[drawn] = self.plurality(np.where(votes == tie, NO_LABEL, votes)[drawn])
            winner[winner == NO_LABEL] = tie
        return winner

    def _nearest_to_mean(self, votes: LabelCodes) -> LabelCodes:
        """A mean halfway between two labels goes toward the first vote, so that rounding adds no leniency."""
        scores = self.scores(votes)
        first = scores[np.arange(len(votes)), (votes >= 0).argmax(axis=1)]
        means = np.nanmean(scores, axis=1)
        means += 1e-6 * (first - means)
        order, rising = np.argsort(self.values), np.sort(self.values)
        return np.asarray(order[np.searchsorted((rising[1:] + rising[:-1]) / 2, means)], np.int16)
