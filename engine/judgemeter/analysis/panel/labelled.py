"""Decides whether the labelled items can stand for all the items, and with which weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from judgemeter.analysis.panel.sampling import Index, Sampling
from judgemeter.analysis.panel.values import Values, mean_of
from judgemeter.errors import InputError
from judgemeter.results.wording import counted
from judgemeter.spec.scale import Mask, Numbers

_DRAW = "Draw the items with `judgemeter sample`, and have people label those."
# A random sample is taken for a chosen one with at most this chance, for each system.
_FALSE_ALARM = 1e-6
# A stratum without labels is put down to chance if it was expected to get fewer than this many.
_BY_CHANCE = 4
_MOST_STRATA = 30


class NoFigure(InputError):
    """The labels do not support the figure. A command stops with the message, and a gate is undecided."""


@dataclass(frozen=True, eq=False)
class LabelWeights:
    # The weights of all the items, to a wider population, and the strata that those were drawn within.
    items: Numbers | None
    strata: Index | None
    # How many of the items each labelled one stands for.
    labels: Numbers

    def keywords(self) -> dict[str, Any]:
        return {"sample_weight": self.items, "strata": self.strata, "gold_weight": self.labels}


def label_weights(
    sampling: Sampling, values: Values, systems: Index, names: Sequence[str], sampled: str | None
) -> LabelWeights:
    """The weights for people's labels. Raises NoFigure unless they are a random or a weighted sample."""
    labelled, everything = values.labelled, np.ones(len(systems), bool)
    whole = sampling.weights_of(everything)
    weights = LabelWeights(whole, None if whole is None else sampling.drawn_within, np.ones(len(systems)))
    if not labelled.any():
        return weights
    if sampled == "by_hand":
        raise NoFigure(f"The labelled items were picked by hand, so they stand for no other items. {_DRAW}")
    if bare := sampling.lacking_weights(labelled):
        raise NoFigure(
            f"The design weight is missing for {counted(bare, 'labelled item')}. Give every labelled item a "
            "weight, or leave those out."
        )
    complete = labelled.all() or not values.predictors
    if sampling.weights is not None and sampling.weights_of(labelled) is not None:
        if whole is None:
            return replace(weights, labels=np.nan_to_num(sampling.weights))
        if complete:
            return weights
    if sampled == "by_human_label":
        raise NoFigure(f"The items were drawn by people's labels, so they are not a random sample. {_DRAW}")
    if sampled == "stratified":
        strata = sampling.drawn_within if sampling.strata is None else sampling.strata
        weights = replace(weights, labels=_from_strata(sampling, strata, labelled, systems, names))
        _check_balance(sampling, values, systems, names, strata)
        return weights
    if sampled is None and not complete:
        raise NoFigure(
            f"People labelled {labelled.sum():,} of {counted(len(labelled), 'item')}, and nothing says how "
            "those were chosen. If they were drawn at random, give --sampled random, or `sampled` under "
            f"[humans]. Otherwise they cannot correct the judges. {_DRAW}"
        )
    _check_balance(sampling, values, systems, names)
    return weights


def _from_strata(
    sampling: Sampling, strata: Index | None, labelled: Mask, systems: Index, names: Sequence[str]
) -> Numbers:
    """A labelled item stands for the items of its system in its stratum."""
    if strata is None or labelled.all():
        raise NoFigure(
            "The sample is stratified, but neither its weights nor the sizes of its strata are known. Give "
            "each labelled item a sample_weight, or give the unlabelled items too and name the --stratum."
        )
    shape = (len(names), int(strata.max()) + 1)
    sizes, drawn = np.zeros(shape), np.zeros(shape)
    np.add.at(sizes, (systems, strata), 1)
    np.add.at(drawn, (systems, strata), labelled)
    rated = drawn.any(axis=1, keepdims=True)
    rates = drawn.sum(axis=0) / (sizes * rated).sum(axis=0).clip(min=1)
    empty = rated & (sizes > 0) & (drawn == 0)
    for system, stratum in np.argwhere(empty & ((rates == 0) | (sizes * rates >= _BY_CHANCE))):
        name = f' "{sampling.stratum_names[stratum]}"' if strata is sampling.strata else ""
        raise NoFigure(f"People labelled no item of {names[system]} in the stratum{name}. Label some there.")
    weights = np.where(empty.any(axis=1, keepdims=True), 1 / rates.clip(min=1e-12), sizes / drawn.clip(min=1))
    return np.asarray(weights[systems, strata])


def _check_balance(
    sampling: Sampling, values: Values, systems: Index, names: Sequence[str], strata: Index | None = None
) -> None:
    """Refuses labels on items that the judges rate far unlike the rest of their stratum (Bernstein)."""
    judged = mean_of(values.verdicts.values() or [*values.predictors.values()][:1], len(systems))
    labelled = values.labelled
    for system, name in enumerate(names):
        own = (systems == system) & ~np.isnan(judged)
        if not (chosen := labelled[own]).any():
            continue
        within = np.zeros(own.sum(), np.intp) if strata is None else strata[own]
        usual = (np.bincount(within, judged[own]) / np.bincount(within).clip(min=1))[within]
        gaps = judged[own] - usual
        variance = (np.bincount(within, gaps**2) / np.bincount(within).clip(min=1))[within[chosen]].mean()
        units = np.arange(len(gaps)) if sampling.clusters is None else sampling.clusters[own]
        sizes, drift = np.bincount(units[chosen]), abs(gaps[chosen].sum())
        spread = np.square(sizes).sum() * variance + sizes.max() * np.abs(gaps).max() * drift / 3
        if drift > 1e-6 and drift**2 > 2 * spread * np.log(2 / _FALSE_ALARM):
            raise NoFigure(
                f"The labelled items of {name} are not a random sample: the judges give them "
                f"{judged[own][chosen].mean():.2f} on average, against {usual[chosen].mean():.2f} for all "
                f"its items{'' if strata is None else ' in the same strata'}. If they were drawn by the "
                "judge's label, give each its sample_weight."
            )


def predictor_table(values: Values, sampling: Sampling) -> dict[tuple[str, str], Numbers]:
    """The judges' columns and, beside them, one that marks each stratum."""
    columns = dict(values.predictors)
    if columns and sampling.strata is not None and 1 < len(sampling.stratum_names) <= _MOST_STRATA:
        columns |= {("", name): 1.0 * (sampling.strata == n) for n, name in enumerate(sampling.stratum_names)}
    return columns


def people_where_it_applies(values: Values, systems: Index, weights: LabelWeights) -> Numbers:
    """People's values, adjusted so that each system's mean is the mean where the question applies.

    That mean is a ratio, and these are its linearised terms. Treating "not applicable" as unlabelled would
    instead let the judges' scores on such items into the figure.
    """
    if not values.inapplicable.any():
        return values.people
    weight = values.labelled * weights.labels * (1 if weights.items is None else weights.items)
    applies = np.bincount(systems, weight * ~values.inapplicable)
    applies[applies == 0] = np.nan
    means = (np.bincount(systems, weight * np.nan_to_num(values.people)) / applies)[systems]
    stretch = (np.bincount(systems, weight) / applies)[systems]
    return np.asarray(means + np.where(values.inapplicable, 0, values.people - means) * stretch)
