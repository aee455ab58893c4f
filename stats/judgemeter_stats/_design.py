"""How the items were sampled (weights, strata, clusters) and how intervals are to be formed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias, TypedDict

import numpy as np

from ._arrays import Array, Column, as_array, as_floats, factorize, renumber
from ._checks import check_choice, check_count, check_share
from ._estimate import Basis, StatsError
from ._quantiles import tail_of

Interval: TypeAlias = Literal["dirichlet", "percentile", "bca"]


class Sampling(TypedDict, total=False):
    """Keywords of every statistic over items.

    sample_weight: How many items of the population each represents. Only ratios matter; 0 drops the item.
    strata: Each item's stratum, whose size is then held fixed. Ignored where clusters cut across strata.
    clusters: Each item's cluster; whole clusters are the independent units. An item without
        an id is a cluster of its own.
    confidence: The level of the two-sided interval. Default 0.95.
    """

    sample_weight: Column
    strata: Column
    clusters: Column
    confidence: float


class Resampling(Sampling, total=False):
    """Keywords of every resampled statistic, beside those of `Sampling`.

    resamples: Default 10,000. With 0 there is no interval, and Numba is not loaded.
    seed: Default 0. Results depend on it alone, never on the thread count.
    interval: "dirichlet" (default), or "percentile" or "bca" for comparison with papers.
    """

    resamples: int
    seed: int
    interval: Interval


@dataclass(frozen=True)
class Design:
    """The items that enter a figure. Weights have mean 1. A field that has no effect is None."""

    n: int
    weight: Array | None = None
    strata: Array | None = None
    clusters: Array | None = None
    basis: Basis = "sample"

    @property
    def is_simple(self) -> bool:
        return self.weight is None and self.strata is None and self.clusters is None

    @property
    def weights(self) -> Array:
        return np.ones(self.n) if self.weight is None else self.weight

    @cached_property
    def units(self) -> int:
        """The number of independent units: clusters, or else items."""
        return self.n if self.clusters is None else int(self.clusters.max()) + 1

    @cached_property
    def unit_strata(self) -> Array | None:
        if self.strata is None or self.clusters is None:
            return self.strata
        strata = np.empty(self.units, np.intp)
        strata[self.clusters] = self.strata
        return strata

    def unit_totals(self, values: Array) -> Array:
        return values if self.clusters is None else np.bincount(self.clusters, values, self.units)

    @cached_property
    def typical_item(self) -> float:
        """The mean weight, itself weighted. This equals n over Kish's effective n."""
        return 1.0 if self.weight is None else float(np.square(self.weight).mean())

    @cached_property
    def typical_unit(self) -> float:
        """Like `typical_item`, for units. A unit that the sample missed is assumed to weigh this much."""
        if self.clusters is None:
            return self.typical_item
        return float(np.square(self.unit_totals(self.weights)).sum() / self.n)

    def variance(self, influence: Array) -> tuple[float, float]:
        """The variance of a sum of centred terms, one per item, and its degrees of freedom.

        This is Taylor linearisation, as in R's survey package. Needs two units.
        """
        terms, strata = self.unit_totals(influence), self.unit_strata
        if strata is None:
            variance, df = float(np.square(terms).sum()) * self.units / (self.units - 1), self.units - 1.0
        else:
            # A stratum of one unit is centred on the overall mean, which errs on the wide side.
            sizes = np.bincount(strata)
            centres = np.where(sizes > 1, np.bincount(strata, terms) / sizes, 0)
            squares = np.bincount(strata, np.square(terms - centres[strata]))
            variance = float((squares * sizes / np.maximum(sizes - 1, 1)).sum())
            df = float(self.units - (sizes > 1).sum())
        return variance, max(1.0, df * self.n / self.typical_unit / self.units)


@dataclass(frozen=True)
class Options:
    """The keywords of `Resampling`, checked."""

    sample_weight: Column = None
    strata: Column = None
    clusters: Column = None
    confidence: float = 0.95
    resamples: int = 10_000
    seed: int = 0
    interval: Interval = "dirichlet"

    def __post_init__(self) -> None:
        check_share("confidence", self.confidence)
        check_choice("interval", self.interval, ("dirichlet", "percentile", "bca"))
        object.__setattr__(self, "resamples", check_count("resamples", self.resamples))
        object.__setattr__(self, "seed", check_count("seed", self.seed))

    @property
    def tail(self) -> float:
        return tail_of(self.confidence)

    def select(self, usable: Array) -> tuple[Array | slice, Design]:
        """An index of the items that are usable and have a weight above 0, and their design."""
        weight = None
        if self.sample_weight is not None:
            weight = design_weights(self.sample_weight, "sample_weight", usable)
            usable = usable & (weight > 0)
        n = int(np.count_nonzero(usable))
        keep = slice(None) if n == len(usable) else np.flatnonzero(usable)
        strata = group_codes(self.strata, "strata", len(usable), keep)
        clusters = group_codes(self.clusters, "clusters", len(usable), keep)
        design = Design(n, basis="sample" if weight is None else "population")
        return keep, _with_structure(design, None if weight is None else weight[keep], strata, clusters)


def design_weights(data: Column, name: str, usable: Array) -> Array:
    weight = _one_per_item(as_floats(data, name), name, len(usable))
    wrong = np.flatnonzero(usable & ~(weight >= 0))
    if len(wrong):
        raise StatsError(f"{name}[{wrong[0]}] is {weight[wrong[0]]}. Give each item a weight, 0 or more.")
    return weight


def group_codes(data: Column, name: str, n: int, keep: Array | slice) -> Array | None:
    """The kept items' groups, numbered from 0, with -1 where missing."""
    if data is None:
        return None
    return factorize(_one_per_item(as_array(data, name), name, n)[keep], name)[0]


def _one_per_item(array: Array, name: str, n: int) -> Array:
    if len(array) != n:
        raise StatsError(f"{name} has {len(array)} entries for {n} items. Give one per item.")
    return array


def _with_structure(
    design: Design, weight: Array | None, strata: Array | None, clusters: Array | None
) -> Design:
    if not design.n:
        return design
    if weight is not None and weight.min() < weight.max():
        weight = np.maximum(weight / weight.max(), 1e-100)  # so that no square rounds to 0
        design = replace(design, weight=weight / weight.mean())
    if clusters is not None:
        alone = clusters < 0
        clusters = np.where(alone, clusters.max() + np.cumsum(alone), clusters) if alone.any() else clusters
        if clusters.max() + 1 < design.n:
            design = replace(design, clusters=clusters)
    if strata is not None and strata.min() < strata.max():
        layered = replace(design, strata=renumber(strata + 1, int(strata.max()) + 2)[0])
        if layered.clusters is None or _nested(layered):
            return layered
    return design


def _nested(design: Design) -> bool:
    return bool(np.array_equal(np.asarray(design.unit_strata)[design.clusters], np.asarray(design.strata)))
