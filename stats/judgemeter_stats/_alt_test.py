"""The alternative annotator test of whether a judge can replace a person (Calderon et al. 2025)."""

from dataclasses import dataclass
from math import sqrt
from typing import Literal

import numpy as np

from ._arrays import Array, Column, Matrix
from ._checks import check_choice, check_count, check_share, check_size
from ._scale import Labels, encode, scores


@dataclass(frozen=True)
class AltTest:
    """The test's outcome. Where no person has enough items, `reason` says so and `passed` is None.

    Attributes:
        n: Items with the judge's label and two or more people's.
        p_values: For each person, the p-value of the hypothesis that the judge is worse by epsilon or more.
            None for a person with too few items.
        advantages: For each person, the share of items where the judge fits the others at least as well.
        advantage_probability: The mean of `advantages`.
        winning_rate: The share of tested people whom the judge can replace, after Benjamini-Yekutieli.
        passed: Whether `winning_rate` is at least half.
    """

    n: int
    p_values: tuple[float | None, ...]
    advantages: tuple[float | None, ...]
    advantage_probability: float | None = None
    winning_rate: float | None = None
    passed: bool | None = None
    reason: str | None = None


def alt_test(
    humans: Matrix,
    judge: Column,
    *,
    labels: Labels = None,
    score: Literal["accuracy", "neg_rmse"] = "accuracy",
    epsilon: float = 0.2,
    q: float = 0.05,
    min_items: int = 30,
) -> AltTest:
    """Leave out each person in turn, and see whether they or the judge fit the others better.

    Ties count for both, so a judge that never flags can pass if flags are rarer than epsilon.

    Args:
        humans: Items by people. None or NaN is missing.
        epsilon: How much worse the judge may be: 0.2 against experts, 0.15 skilled raters, 0.1 crowds.
        q: The false discovery rate.
        min_items: People with fewer shared items are not tested.
    """
    check_choice("score", score, ("accuracy", "neg_rmse"))
    check_size("epsilon", epsilon)
    check_share("q", q)
    least = check_count("min_items", min_items, 2)
    if score == "accuracy":
        coded = encode(labels, humans=(humans, 2), judge=(judge, 1))[1]
        people, verdicts = (np.where(codes < 0, np.nan, codes) for codes in coded)
    else:
        people, verdicts = scores(labels, humans=(humans, 2), judge=(judge, 1))
    usable = ~np.isnan(verdicts) & ((~np.isnan(people)).sum(axis=1) > 1)
    people, verdicts = people[usable], verdicts[usable]
    leads = [_leads(people, verdicts, person, score == "accuracy") for person in range(people.shape[1])]
    p_values = tuple(_p_value(lead, epsilon) if len(lead) >= least else None for lead in leads)
    advantages = tuple(float(np.mean(lead <= 0)) if len(lead) >= least else None for lead in leads)
    tested = np.sort([p for p in p_values if p is not None])
    if not len(tested):
        reason = f"nobody shares {least} items with the judge and another person"
        return AltTest(len(people), p_values, advantages, reason=reason)
    ranks = np.arange(1, len(tested) + 1)
    won = int(ranks[tested <= q * ranks / (len(tested) * (1 / ranks).sum())].max(initial=0)) / len(tested)
    advantage = float(np.mean([share for share in advantages if share is not None]))
    return AltTest(len(people), p_values, advantages, advantage, won, won >= 0.5)


def _leads(people: Array, verdicts: Array, person: int, nominal: bool) -> Array:
    """On each of the person's items: 1 where they fit the others better than the judge, -1 worse, else 0."""
    own = ~np.isnan(people[:, person])
    others = np.delete(people[own], person, axis=1)

    def loss(labels: Array) -> Array:
        gaps = others - labels[:, None]
        total: Array = np.nansum(np.abs(np.sign(gaps)) if nominal else gaps**2, axis=1)
        return total

    judge, human = loss(verdicts[own]), loss(people[own, person])
    return np.where(np.isclose(judge, human, rtol=1e-9, atol=0), 0, np.sign(judge - human))


def _p_value(leads: Array, epsilon: float) -> float:
    """One-sided t-test of a mean lead below epsilon."""
    if leads.min() == leads.max():
        return float(leads[0] >= epsilon)
    from scipy.special import stdtr

    return float(stdtr(len(leads) - 1, (leads.mean() - epsilon) * sqrt(len(leads)) / leads.std(ddof=1)))
