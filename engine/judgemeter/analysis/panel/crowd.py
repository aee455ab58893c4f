"""Holds the labels of a crowd in memory and time that follow the labels, and not raters times items."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from judgemeter.analysis.panel.sampling import Index
from judgemeter.spec.scale import NO_LABEL, LabelCodes


@dataclass(frozen=True, eq=False)
class Crowd:
    """A row for each label of the raters who saw few of the items, once each. The rows are in item order."""

    # Each rater's number in `raters`.
    numbers: Mapping[str, int]
    raters: Index
    items: Index
    codes: LabelCodes
    size: int

    def rows_of(self, rater: str) -> Index:
        order, sorted_raters = self._by_rater
        number = self.numbers[rater]
        first, last = sorted_raters.searchsorted([number, number + 1])
        return order[first:last]

    @cached_property
    def _by_rater(self) -> tuple[Index, Index]:
        order = np.argsort(self.raters, kind="stable")
        return order, self.raters[order].astype(np.intp)

    @cached_property
    def names(self) -> dict[int, str]:
        return {number: name for name, number in self.numbers.items()}

    @cached_property
    def starts(self) -> Index:
        """Each item's first row, and then the number of rows."""
        return np.searchsorted(self.items, np.arange(self.size + 1))

    def take(self, index: Index) -> Self:
        first, counts = self.starts[index], self.starts[index + 1] - self.starts[index]
        items = np.repeat(np.arange(len(index)), counts)
        rows = np.arange(len(items)) + (first - np.cumsum(counts) + counts)[items]
        return replace(self, raters=self.raters[rows], items=items, codes=self.codes[rows], size=len(index))

    def only(self, raters: Iterable[str]) -> Self:
        numbers = {rater: self.numbers[rater] for rater in raters if rater in self.numbers}
        kept = np.isin(self.raters, list(numbers.values()))
        return replace(
            self, numbers=numbers, raters=self.raters[kept], items=self.items[kept], codes=self.codes[kept]
        )


@dataclass(frozen=True, eq=False)
class ByRater(Mapping[str, LabelCodes]):
    """Each rater's array of codes, whose last axis is the items. A crowd member's is made when asked for."""

    arrays: Mapping[str, LabelCodes] = field(default_factory=dict)
    crowd: Crowd | None = None
    # The axes before the items in a crowd member's array: (1, 1) for trials and orders.
    axes: tuple[int, ...] = ()

    @classmethod
    def of(cls, codes: Mapping[str, LabelCodes]) -> "ByRater":
        return codes if isinstance(codes, ByRater) else cls(codes)

    def __getitem__(self, rater: str) -> LabelCodes:
        if self.crowd is None or rater in self.arrays:
            return self.arrays[rater]
        rows, codes = self.crowd.rows_of(rater), np.full(self.crowd.size, NO_LABEL, np.int16)
        codes[self.crowd.items[rows]] = self.crowd.codes[rows]
        return codes.reshape(*self.axes, len(codes))

    def __contains__(self, rater: object) -> bool:
        return rater in self.arrays or rater in self.members

    def __iter__(self) -> Iterator[str]:
        yield from self.members
        yield from self.arrays

    def __len__(self) -> int:
        return len(self.members) + len(self.arrays)

    @property
    def members(self) -> Collection[str]:
        return self.crowd.numbers if self.crowd else ()

    def compact(self, rater: str) -> LabelCodes:
        """The rater's codes for counting: some or all of the items that it was not given are left out."""
        if self.crowd is None or rater in self.arrays:
            return self.arrays[rater]
        return self.crowd.codes[self.crowd.rows_of(rater)]

    def take(self, index: Index) -> Self:
        arrays = {rater: codes[..., index] for rater, codes in self.arrays.items()}
        return replace(self, arrays=arrays, crowd=self.crowd and self.crowd.take(index))

    def only(self, raters: Collection[str]) -> Self:
        arrays = {rater: self.arrays[rater] for rater in raters if rater in self.arrays}
        return replace(self, arrays=arrays, crowd=self.crowd and self.crowd.only(raters))

    def changed(self, change: Callable[[LabelCodes], LabelCodes]) -> Self:
        """Applies `change`, which must work on each code alone and keep NO_LABEL."""
        crowd = self.crowd and replace(self.crowd, codes=change(self.crowd.codes))
        return replace(self, arrays={rater: change(own) for rater, own in self.arrays.items()}, crowd=crowd)

    def with_arrays(self, arrays: Mapping[str, LabelCodes]) -> Self:
        crowd = self.crowd
        if crowd and any(rater in crowd.numbers for rater in arrays):
            crowd = crowd.only(rater for rater in crowd.numbers if rater not in arrays)
        return replace(self, arrays={**self.arrays, **arrays}, crowd=crowd)

    def at(self, item: int) -> dict[str, int]:
        """The code of each rater who was given the item."""
        found = {}
        if crowd := self.crowd:
            rows = slice(*crowd.starts[item : item + 2])
            names = map(crowd.names.__getitem__, crowd.raters[rows].tolist())
            found = dict(zip(names, crowd.codes[rows].tolist(), strict=True))
        found |= {rater: int(codes[item]) for rater, codes in self.arrays.items()}
        return {rater: code for rater, code in found.items() if code != NO_LABEL}

    def given(self, size: int) -> tuple[set[str], Index]:
        """The raters who were given any of the `size` items, and the items that were given to any."""
        raters, items = set(), np.zeros(size, bool)
        if crowd := self.crowd:
            present = crowd.codes != NO_LABEL
            raters = {crowd.names[number] for number in np.unique(crowd.raters[present]).tolist()}
            items[crowd.items[present]] = True
        for rater, codes in self.arrays.items():
            own = (codes != NO_LABEL).any(axis=tuple(range(codes.ndim - 1)))
            items |= own
            raters.update([rater] if own.any() else [])
        return raters, np.flatnonzero(items)

    def packed(self, size: int) -> LabelCodes:
        """Items x raters, with each item's labels packed to the left and NO_LABEL after them."""
        crowd = self.crowd
        items = crowd.items[crowd.codes >= 0] if crowd else np.empty(0, np.intp)
        filled = np.bincount(items, minlength=size).astype(np.int32) if crowd else np.zeros(size, np.int32)
        total = sum(((codes >= 0) for codes in self.arrays.values()), filled)
        packed = np.full((size, int(np.max(total, initial=0))), NO_LABEL, np.int16)
        if crowd:
            packed[items, np.arange(len(items)) - items.searchsorted(items)] = crowd.codes[crowd.codes >= 0]
        for codes in self.arrays.values():
            own = np.flatnonzero(codes >= 0)
            packed[own, filled[own]] = codes[own]
            filled[own] += 1
        return packed
