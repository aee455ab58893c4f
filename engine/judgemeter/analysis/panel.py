"""One criterion's labels as small integers. Every question in this package is asked of a panel."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from judgemeter.analysis.sampling import Index, Mask, Resampling, Sampling
from judgemeter.spec.scale import Scale
from judgemeter.tables.dataset import JudgeInfo
from judgemeter.tables.schema import OUTCOMES

# A code of 0 or more is a label's place in the scale. The others say why there is no label.
Codes = NDArray[np.int16]
ABSENT = -1
# "split" arises only from averaging: the votes cancel out and the scale has no label for that.
NO_VERDICT = {outcome: -2 - place for place, outcome in enumerate((*OUTCOMES[1:], "split"))}

ORIGINAL, SWAPPED = 0, 1


@dataclass(frozen=True, eq=False)
class Panel:
    criterion: str
    scale: Scale
    item_ids: pa.Array
    # Each item's row in `Dataset.items`, or -1.
    item_rows: Index
    kinds: Mapping[str, str]
    # Each rater's code for each item: trial 1 in the original order, unless the panel has been averaged.
    codes: Mapping[str, Codes]
    # Each rater's every call, as trials x orders x items. Without a swapped order there is one order.
    calls: Mapping[str, Codes]
    info: Mapping[str, JudgeInfo]
    # What each label turns into when the two responses are swapped, where a spec says.
    swaps: Mapping[str, str]
    sampling: Sampling
    resampling: Resampling

    @property
    def size(self) -> int:
        return len(self.item_ids)

    @cached_property
    def humans(self) -> tuple[str, ...]:
        return tuple(rater for rater, kind in self.kinds.items() if kind == "human")

    @cached_property
    def judges(self) -> tuple[str, ...]:
        return tuple(rater for rater, kind in self.kinds.items() if kind != "human")

    @cached_property
    def primaries(self) -> tuple[str, ...]:
        """The judges that were asked about every item: all but the fallbacks."""
        return tuple(judge for judge in self.judges if not self.about(judge).fallback_for)

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """Each label's number, by code."""
        return np.array(self.scale.values)

    @cached_property
    def flagged(self) -> Mask:
        """Whether each label is a flag, by code."""
        return np.array([label in self.scale.flag for label in self.scale.labels], dtype=bool)

    @cached_property
    def human_codes(self) -> Codes:
        """Items x people, with each item's labels packed to the left and ABSENT after them."""
        given = np.zeros(self.size, np.intp)
        for human in self.humans:
            given += self.codes[human] >= 0
        packed = np.full((self.size, given.max(initial=0)), ABSENT, np.int16)
        given[:] = 0
        for human in self.humans:
            items = np.flatnonzero(self.codes[human] >= 0)
            packed[items, given[items]] = self.codes[human][items]
            given[items] += 1
        return packed

    @cached_property
    def human_count(self) -> Index:
        """How many people labelled each item."""
        return np.asarray((self.human_codes >= 0).sum(axis=1))

    @cached_property
    def majority(self) -> Codes:
        """The label that most people gave each item; ABSENT where they tied or gave none."""
        return plurality(self.human_codes, len(self.scale.labels))

    def about(self, rater: str) -> JudgeInfo:
        return self.info.get(rater) or JudgeInfo()

    def matrix(self, raters: Iterable[str]) -> Codes:
        """Items x `raters`."""
        return np.stack([self.codes[rater] for rater in raters], axis=1)

    def scored_by_all(self, raters: Iterable[str]) -> Mask:
        scored = np.ones(self.size, bool)
        for rater in raters:
            scored &= self.codes[rater] >= 0
        return scored

    def options(self, items: Mask | Index) -> dict[str, Any]:
        """The keywords that give a statistic over `items` its weights, strata, clusters and draws."""
        return self.sampling.keywords(items) | self.resampling.keywords()

    def take(self, items: Mask | Index) -> Self:
        """The same raters on some of the items."""
        index = np.flatnonzero(items) if items.dtype == bool else items
        return replace(
            self,
            item_ids=self.item_ids.take(index),
            item_rows=self.item_rows[index],
            codes={rater: codes[index] for rater, codes in self.codes.items()},
            calls={rater: calls[:, :, index] for rater, calls in self.calls.items()},
            sampling=self.sampling.take(index),
        )

    def only(self, raters: Iterable[str]) -> Self:
        """Some of the raters on the same items."""
        chosen = set(raters)
        kept = [rater for rater in self.kinds if rater in chosen]
        return replace(
            self,
            kinds={rater: self.kinds[rater] for rater in kept},
            codes={rater: self.codes[rater] for rater in kept},
            calls={rater: self.calls[rater] for rater in kept},
        )

    def common(self) -> Self:
        """The items that every rater scored. A fallback judge takes none away."""
        return self.take(self.scored_by_all((*self.humans, *self.primaries)))

    def strata(self) -> dict[str, Self]:
        """A panel for each value of the design's `stratum`, without the raters who never saw it."""
        parts = {name: self.take(items) for name, items in self.sampling.members().items()}
        return {
            name: part.only(rater for rater, calls in part.calls.items() if (calls != ABSENT).any())
            for name, part in parts.items()
        }


def plurality(votes: Codes, labels: int) -> Codes:
    """The one most frequent label in each row; ABSENT where there is none."""
    winner = np.full(len(votes), ABSENT, np.int16)
    most = np.zeros(len(votes), np.intp)
    for code in range(labels):
        count = (votes == code).sum(axis=1)
        winner[count == most] = ABSENT
        winner[count > most] = code
        most = np.maximum(most, count)
    return winner


def cross_table(a: Codes, b: Codes, labels: int) -> tuple[tuple[int, ...], ...]:
    """How often each label of `a` (rows) met each label of `b`. Neither may lack a label."""
    cells = np.bincount(a.astype(np.intp) * labels + b, minlength=labels * labels)
    return tuple(map(tuple, cells.reshape(labels, labels).tolist()))
