"""Bradley-Terry strengths from pairwise votes, as people would have cast them."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from ._arrays import Array, Column
from ._design import Options, Sampling
from ._estimate import StatsError
from ._ranking import Errors, Ranking
from ._ridge import cross_fitted, group_sums
from ._systems import Study, effective_units, read_study, system_numbers, too_few

# The information in one tied vote against an average system.
_ONE_TIE = 0.25


@dataclass(frozen=True)
class _Matches:
    first: Array
    second: Array
    count: int

    def net(self, values: Array) -> Array:
        """Each system's sum of `values` as the first, less its sum as the second."""
        return np.bincount(self.first, values, self.count) - np.bincount(self.second, values, self.count)

    def grid(self, values: Array) -> Array:
        cells = np.bincount(self.first * self.count + self.second, values, self.count**2)
        return cells.reshape(self.count, self.count)

    def information(self, weights: Array) -> Array:
        between = self.grid(weights) + self.grid(weights).T
        laplacian: Array = np.diag(between.sum(axis=1)) - between
        return laplacian

    def chances(self, strengths: Array) -> Array:
        chances: Array = 0.5 + 0.5 * np.tanh((strengths[self.first] - strengths[self.second]) / 2)
        return chances

    def by_unit(self, study: Study, values: Array, sign: int = -1) -> Array:
        first, second = (study.unit_totals(side, values, self.count) for side in (self.first, self.second))
        totals: Array = first + sign * second
        return totals


def rank_votes(
    human: Column,
    judges: Array | None,
    first: Column,
    second: Column,
    *,
    gold_weight: Column = None,
    **options: Unpack[Sampling],
) -> Ranking:
    """Each system's Bradley-Terry strength in natural log-odds, with a mean of 0 and sandwich intervals.

    Args:
        human: For every match, 1 if people chose the first system, 0 if the second, and 0.5 for a tie.
            NaN outside the human sample.
        judges: Matches x judges, or None. This and `gold_weight` are as for `rank_means`.
        first: The number of each match's first system.
        second: The number of its second system.

    Raises:
        StatsError: The labelled matches do not connect the systems that they include.
    """
    settings = Options(**options)
    a, b = system_numbers(first, "first", human), system_numbers(second, "second", human)
    study = read_study(human, judges, gold_weight, settings)
    matches = _Matches(a[study.keep], b[study.keep], int(max(a.max(), b.max())) + 1)
    count, truth, gold = matches.count, study.truth, study.gold
    labelled, items = (matches.information(own).diagonal().astype(int) for own in (gold > 0, gold >= 0))
    gold_units = matches.by_unit(study, gold, 1)
    notes, rated = too_few(labelled, gold_units), labelled > 0
    if not _reaches(matches.information(gold) != 0)[np.ix_(rated, rated)].all():
        raise StatsError("The votes do not connect all the systems. Add matches between the groups.")
    # Matches against a system without labels cannot be corrected, so they are left out.
    weight = study.design.weights * rated[matches.first] * rated[matches.second]
    gold = gold * gold.sum() / max(np.square(gold).sum(), 1e-300)
    weight = weight * gold.sum() / max(weight.sum(), 1e-300)

    beats = _reaches(matches.grid(gold * truth) + matches.grid(gold * (1 - truth)).T > 0)
    finite = bool(beats[np.ix_(rated, rated)].all())
    by_people = _fit(matches, gold, gold * truth, finite)
    surprise = truth - matches.chances(by_people[0])
    columns = _less_system_effects(matches, study.columns, weight)
    prediction = cross_fitted(columns, surprise, gold, np.zeros(len(truth), np.intp), study.units)
    strengths, prior = _fit(matches, gold, gold * (truth - prediction) + weight * prediction, finite)
    if prior:  # Corrected, a system can win more than all its matches, so people's votes are used alone.
        prediction, (strengths, prior) = 0 * prediction, by_people

    chances = matches.chances(strengths)
    curvature = gold * chances * (1 - chances)
    centring = np.diag(rated * 1.0) - np.outer(rated, rated) / max(rated.sum(), 1)
    inverse = centring @ _inverse(matches.information(curvature) + prior * np.eye(count)) @ centring
    own = inverse.diagonal()
    leverage = curvature * (
        own[matches.first] + own[matches.second] - 2 * inverse[matches.first, matches.second]
    )
    residuals = gold * (truth - chances - prediction) / np.sqrt(1 - leverage.clip(max=0.9))
    from_labels = matches.by_unit(study, residuals) @ inverse
    terms = study.within_strata(from_labels + matches.by_unit(study, weight * prediction) @ inverse)
    units, present = effective_units(gold_units), (gold_units > 0).astype(float)
    # Leverage makes up for the fit on single votes. Clusters lose a degree of freedom besides.
    clusters = float(effective_units(gold_units.sum(axis=1, keepdims=True))[0])
    terms *= np.sqrt(clusters / max(clusters - 1, 0.1))
    # One more vote for each system keeps a width where all the votes so far were alike. The prior's
    # pull is the number of upsets that the fit expects and the votes lack, and those vary as a count does.
    covariance = terms.T @ terms + inverse * (_ONE_TIE + prior * np.abs(strengths)) @ inverse
    strengths = centring @ strengths
    strengths[list(notes)] = np.nan
    errors = Errors(
        covariance,
        from_labels.T @ from_labels,
        np.zeros((count, count)),
        np.zeros((2, count)),
        np.zeros(count),
        units,
        present.T @ present,
        labelled,
        items,
    )
    notes = ({} if finite else _unbeaten(beats, rated)) | notes
    return Ranking(
        strengths, errors, (-np.inf, np.inf), False, study.design.basis, settings.confidence, notes
    )


def _reaches(edges: Array) -> Array:
    """Where a path of edges leads from the row to the column."""
    reach = edges | np.eye(len(edges), dtype=bool)
    for _ in range(len(edges).bit_length()):
        reach = reach.astype(float) @ reach > 0
    return reach


def _unbeaten(beats: Array, rated: Array) -> dict[int, str]:
    """The systems, alone or in a group, whose strength has no finite estimate."""
    notes = {}
    for verb, above in (("won", beats), ("lost", beats.T)):
        for system in np.flatnonzero(rated & ~(above & ~above.T).any(axis=1)):
            if (size := above[system].sum()) == 1:
                notes[int(system)] = f"it never {verb}"
            elif 2 * size <= rated.sum():
                notes[int(system)] = f"it never {verb} outside a group of {size} systems"
    return notes


def _inverse(information: Array) -> Array:
    return np.linalg.pinv(information, 1e-10, hermitian=True)


def _less_system_effects(matches: _Matches, columns: Array, weight: Array) -> Array:
    """What the judges say of a match beyond what its two systems already tell."""
    columns = columns - weight @ columns / max(weight.sum(), 1e-300)
    first, second = (
        group_sums(side, columns * weight[:, None], matches.count) for side in (matches.first, matches.second)
    )
    effects = _inverse(matches.information(weight)) @ (first - second)
    rest: Array = columns - effects[matches.first] + effects[matches.second]
    return rest


def _fit(matches: _Matches, weights: Array, wins: Array, finite: bool) -> tuple[Array, float]:
    """Newton's method. Where the votes allow no finite answer, a weak prior is added, and returned too."""
    for prior in (0.0, _ONE_TIE)[not finite :]:
        strengths = np.zeros(matches.count)
        for _ in range(200):
            chances = matches.chances(strengths)
            slope = matches.net(wins - weights * chances) - prior * strengths
            curve = matches.information(weights * chances * (1 - chances)) + prior * np.eye(matches.count)
            step = _inverse(curve) @ slope
            size = float(np.abs(step).max())
            if size < 1e-9:
                return strengths, prior
            strengths = strengths + step / max(size, 1)
            if not prior and np.ptp(strengths) > 15:
                break
    return strengths, prior
