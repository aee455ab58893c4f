"""The panel: every rater's labels for one criterion, as arrays of label codes. All analyses read it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import judgemeter_stats as stats
from judgemeter.analysis.panel.crowd import ByRater
from judgemeter.analysis.panel.sampling import Index, Resampling, Sampling
from judgemeter.analysis.panel.scores import SCORED, Scores, mean_of_present
from judgemeter.spec.scale import NO_LABEL, LabelCodes, Mask, Numbers, Scale
from judgemeter.tables.dataset import JudgeInfo
from judgemeter.tables.schema import OUTCOMES
from judgemeter_stats import Estimate, PairTable, mean, rate

# A negative code says why there is no label. ABSENT means that the rater was never given the item.
ABSENT = NO_LABEL
# "split" is a panel without a majority, or averaged votes that cancel out where no label says so.
NO_VERDICT = {outcome: -2 - place for place, outcome in enumerate(OUTCOMES[1:])}
# A call that a run has yet to send. Its outcome is "failed".
NOT_ASKED = min(NO_VERDICT.values()) - 1

_REASONS = {code: outcome for outcome, code in NO_VERDICT.items()}

ORIGINAL, SWAPPED = 0, 1


@dataclass(frozen=True, eq=False)
class Panel:
    criterion: str
    scale: Scale
    item_ids: pa.Array
    # Each item's row in `Dataset.items`, or -1.
    item_rows: Index
    # The raters of labels. One whose scores no threshold cuts is in `scores` alone.
    kinds: Mapping[str, str]
    # Each rater's code for each item: trial 1 in the original order, unless the panel has been averaged.
    codes: ByRater
    # All of each rater's calls, as trials x orders x items. Without a swapped order there is one order.
    calls: ByRater
    # The number of each trial in `calls`. A trial that has no rows is skipped there, unless it is the first.
    trial_numbers: Mapping[str, tuple[int, ...]]
    info: Mapping[str, JudgeInfo]
    # What each label turns into when the two responses are swapped, where a spec says.
    swaps: Mapping[str, str]
    sampling: Sampling
    resampling: Resampling
    scores: Mapping[str, Scores] = field(default_factory=dict)
    # How sure each rater is, as trials x orders x items, with NaN where it does not say.
    confidences: Mapping[str, Numbers] = field(default_factory=dict)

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
    def uncut(self) -> tuple[str, ...]:
        """The raters who give scores and, for want of a threshold, no labels."""
        return tuple(rater for rater in self.scores if rater not in self.kinds)

    @cached_property
    def all_humans(self) -> tuple[str, ...]:
        """The people who give labels or scores."""
        return (*self.humans, *(rater for rater in self.uncut if self.scores[rater].kind == "human"))

    @cached_property
    def all_judges(self) -> tuple[str, ...]:
        """The judges that give labels or scores."""
        return (*self.judges, *(rater for rater in self.uncut if self.scores[rater].kind != "human"))

    @cached_property
    def all_primaries(self) -> tuple[str, ...]:
        return tuple(judge for judge in self.all_judges if not self.about(judge).fallback_for)

    @cached_property
    def repeaters(self) -> frozenset[str]:
        """The raters of labels who have rows in several trials or in both orders."""
        return frozenset(rater for rater, calls in self.calls.arrays.items() if calls.shape[:2] != (1, 1))

    def outcomes(self, rater: str) -> LabelCodes:
        """For each item, the rater's label or SCORED, or the negative code that says why it has neither."""
        if rater in self.codes:
            return self.codes[rater]
        own = self.scores[rater]
        return np.where(np.isnan(own.values), own.codes[0, ORIGINAL], SCORED).astype(np.int16)

    def numbers(self, rater: str) -> Numbers | None:
        """The rater's score for each item, or else its label's value on an ordered scale. NaN is missing."""
        if rater in self.scores:
            return self.scores[rater].values
        return self.scale.scores(self.codes[rater]) if self.scale.ordered else None

    @cached_property
    def human_mean(self) -> Numbers | None:
        """The mean of people's numbers for each item, or None if people give no numbers."""
        given = [self.scores[human].values for human in self.all_humans if human in self.scores]
        if not given and self.humans and self.scale.ordered:
            return mean_of_present(self.scale.scores(self.human_codes).T)
        return mean_of_present(np.stack(given)) if given else None

    @cached_property
    def primaries(self) -> tuple[str, ...]:
        """The judges and panels that have figures of their own: all except the fallbacks."""
        return tuple(judge for judge in self.judges if not self.about(judge).fallback_for)

    @cached_property
    def peers(self) -> tuple[str, ...]:
        """The judges among whom agreement is measured: those that got every item and are no panel."""
        return tuple(judge for judge in self.primaries if not self.about(judge).role)

    @cached_property
    def human_codes(self) -> LabelCodes:
        """Items x people, with each item's labels packed to the left and ABSENT after them."""
        return self.packed(self.humans)

    @cached_property
    def human_count(self) -> Index:
        """How many people labelled each item."""
        return np.asarray((self.human_codes >= 0).sum(axis=1, dtype=np.int32))

    @cached_property
    def with_people(self) -> Self:
        """The same raters on the items that a person labelled."""
        return self.take(self.human_count > 0)

    @cached_property
    def majority(self) -> LabelCodes:
        """The label that most people gave each item; ABSENT where they tied or gave none."""
        return self.scale.plurality(self.human_codes)

    @property
    def ranked(self) -> "Panel":
        """The panel for figures that use order: "not applicable" on an ordered scale counts as no label."""
        return self if self.scale.unranked is None else self._ranked

    @cached_property
    def _ranked(self) -> "Panel":
        return replace(
            self,
            scale=self.scale.ranked,
            codes=self.codes.changed(self.scale.ranks),
            calls=self.calls.changed(self.scale.ranks),
        )

    @cached_property
    def stats_labels(self) -> stats.Codes:
        """The scale in the form that the stats core takes as `labels`. Only `ranked` has distances."""
        scale = self.scale
        return stats.Codes(len(scale.labels), np.array(scale.values) if scale.unranked is None else None)

    def about(self, rater: str) -> JudgeInfo:
        return self.info.get(rater) or JudgeInfo()

    def matrix(self, raters: Iterable[str]) -> LabelCodes:
        """Items x `raters`, with ABSENT for every kind of missing label."""
        matrix = np.stack([self.codes[rater] for rater in raters], axis=1)
        return np.maximum(matrix, ABSENT, out=matrix)

    def packed(self, raters: Collection[str]) -> LabelCodes:
        """Each item's labels from `raters`, packed to the left, for figures that ignore who gave which."""
        return self.codes.only(raters).packed(self.size)

    def votes(self, raters: Collection[str]) -> LabelCodes:
        """`matrix` or, for a crowd, the much narrower `packed`."""
        if not any(rater in self.codes.members for rater in raters):
            return self.matrix(raters)
        packed = self.packed(raters)
        return packed if packed.shape[1] else np.full((self.size, 1), ABSENT, np.int16)

    def scored_by_all(self, raters: Iterable[str]) -> Mask:
        scored = np.ones(self.size, bool)
        for rater in raters:
            scored &= self.codes[rater] >= 0 if rater in self.codes else ~np.isnan(self.scores[rater].values)
            if not scored.any():
                break
        return scored

    def options(self, items: Mask | Index) -> dict[str, Any]:
        """The scale, design and resampling keywords for a statistic of the stats core over `items`."""
        return {"labels": self.stats_labels} | self.sampling.keywords(items) | vars(self.resampling)

    def table(self, a: LabelCodes, b: LabelCodes) -> PairTable:
        """The confusion table of two raters' codes, on the items where both gave a label."""
        both = (a >= 0) & (b >= 0)
        return PairTable(a[both], b[both], **self.options(both))

    def ranked_table(self, a: LabelCodes, b: LabelCodes) -> PairTable:
        """The table for kappa and tolerance, on the items where both say that the question applies."""
        return self.ranked.table(self.scale.ranks(a), self.scale.ranks(b))

    def applicability(self, a: LabelCodes, b: LabelCodes) -> Estimate | None:
        """How often two raters agree on whether the question applies, if `ranked_table` leaves that out."""
        if self.scale.unranked is None:
            return None
        return self.rate(self.scale.applicable(a) == self.scale.applicable(b), (a >= 0) & (b >= 0))

    def rate(self, hits: Mask, among: Mask) -> Estimate:
        """The share of `hits` in the items `among`, under the design. Both have one entry per item."""
        return rate(hits[among], **self.sampling.keywords(among))

    def mean(self, values: NDArray[Any], among: Mask, step: float | None = None) -> Estimate:
        """The mean of `values` over the items `among`, under the design. `step` is as in the stats core."""
        return mean(values[among], step=step or self.scale.step, **self.sampling.keywords(among))

    def spell(self, code: int) -> str:
        """The label of a code, or the reason in brackets if there is no label."""
        return self.scale.labels[code] if code >= 0 else f"({_REASONS.get(code, 'not asked')})"

    def take(self, items: Mask | Index) -> Self:
        """The same raters on some of the items."""
        index = np.flatnonzero(items) if items.dtype == bool else items.astype(np.intp, copy=False)
        return replace(
            self,
            item_ids=self.item_ids.take(index),
            item_rows=self.item_rows[index],
            codes=self.codes.take(index),
            calls=self.calls.take(index),
            sampling=self.sampling.take(index),
            scores={rater: scores.take(index) for rater, scores in self.scores.items()},
            confidences={rater: sure[:, :, index] for rater, sure in self.confidences.items()},
        )

    def only(self, raters: Iterable[str]) -> Self:
        """Some of the raters on the same items."""
        chosen = set(raters)
        kept = [rater for rater in self.kinds if rater in chosen]
        return replace(
            self,
            kinds={rater: self.kinds[rater] for rater in kept},
            codes=self.codes.only(kept),
            calls=self.calls.only(kept),
            scores={rater: scores for rater, scores in self.scores.items() if rater in chosen},
            confidences={rater: sure for rater, sure in self.confidences.items() if rater in chosen},
        )

    def with_codes(self, codes: Mapping[str, LabelCodes]) -> Self:
        """The panel with some raters' codes replaced."""
        return replace(self, codes=self.codes.with_arrays(codes))

    def with_calls(self, calls: Mapping[str, LabelCodes]) -> Self:
        """The panel with some raters' calls replaced. Their codes stay."""
        return replace(self, calls=self.calls.with_arrays(calls))

    def alone(self, rater: str) -> Self:
        """A panel for figures of this rater alone. A crowd member's has only the items that it was given."""
        if (crowd := self.codes.crowd) is None or rater not in crowd.numbers or rater in self.scores:
            return self
        rows = crowd.rows_of(rater)
        items, codes = crowd.items[rows], crowd.codes[rows]
        return replace(
            self,
            item_ids=self.item_ids.take(items),
            item_rows=self.item_rows[items],
            kinds={rater: self.kinds[rater]},
            codes=ByRater({rater: codes}),
            calls=ByRater({rater: codes[None, None]}),
            sampling=self.sampling.take(items),
            scores={},
            confidences={},
        )

    def common(self) -> Self:
        """Keep the items that every rater scored, not counting panels or judges that got only some."""
        judges = [judge for judge in self.all_primaries if not self.about(judge).role]
        return self.take(self.scored_by_all((*self.all_humans, *judges)))

    def seen(self) -> Self:
        """Drop the items that no rater was given, and the raters who were given no item."""
        every = self.calls.with_arrays({rater: self.scores[rater].codes for rater in self.uncut})
        raters, items = every.given(self.size)
        panel = self if len(raters) == len(every) else self.only(raters)
        return panel if len(items) == self.size else panel.take(items)

    def strata(self, most: int | None = None) -> dict[str, Self]:
        """A panel for each value of the design's `stratum`, or for the `most` largest."""
        members = self.sampling.members()
        largest = set(sorted(members, key=lambda name: -len(members[name]))[:most])
        return {name: self.take(items).seen() for name, items in members.items() if name in largest}
