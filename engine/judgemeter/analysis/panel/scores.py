"""One rater's continuous scores on a panel's items."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from judgemeter.analysis.panel.sampling import Index
from judgemeter.spec.scale import LabelCodes, Numbers

SCORED = 0


@dataclass(frozen=True, eq=False)
class Scores:
    kind: str
    # One score for each item: trial 1 in the original order, unless the panel has been averaged.
    values: Numbers
    # Every call's score, as trials x orders x items, with NaN where there is none.
    calls: Numbers
    # For every call, SCORED or the negative code that says why it has no score.
    codes: LabelCodes
    trial_numbers: tuple[int, ...]

    def take(self, items: Index) -> Self:
        return replace(
            self, values=self.values[items], calls=self.calls[:, :, items], codes=self.codes[:, :, items]
        )


def mean_of_present(rows: Numbers) -> Numbers:
    """The mean of each column without its NaNs, or NaN if it holds nothing else."""
    count = (~np.isnan(rows)).sum(axis=0)
    return np.asarray(np.nansum(rows, axis=0) / np.where(count, count, np.nan))
