"""The tokens and dollars of every call that a run has made, superseded and failed ones included."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.tables.coded import Coded

_TOKENS = ("input_tokens", "output_tokens")
TOTALLED = ("judge", "status", "revision", "time", "cost", "charged", *_TOKENS)


class Totals:
    def __init__(self, pieces: Iterable[pa.Table]) -> None:
        # What the budget counted, beyond `cost`, for attempts whose replies were lost.
        self.lost_replies_cost = 0.0
        self._tokens = Counter[tuple[str, str]]()
        self._costs = defaultdict[str, float](float)
        # The times of each judge's answers that had no price. A revision has the same time, and may add one.
        self._unpriced = defaultdict[str, list[NDArray[np.float64]]](list)
        # The times of the revisions that have a price, and what each of them newly charged.
        self._revised, self._charged = [np.empty(0)], [np.empty(0)]
        for rows in pieces:
            self._add(rows)

    def _add(self, rows: pa.Table) -> None:
        costs, charged, times = (rows[name].to_numpy() for name in ("cost", "charged", "time"))
        first, priced = rows["revision"].fill_null(0).to_numpy() == 0, ~np.isnan(costs)
        failed = pc.equal(rows["status"], "failed").fill_null(True).to_numpy()
        costs = np.nan_to_num(costs)
        self.lost_replies_cost += float(np.nansum(np.maximum(charged - costs, 0)[first & (priced | failed)]))
        self._revised.append(times[~first & priced])
        self._charged.append(np.where(charged > 0, costs, 0.0)[~first & priced])
        tokens = {name: rows[name].fill_null(0).to_numpy() for name in _TOKENS}
        judges = Coded.from_arrow(rows["judge"])
        for code, judge in enumerate(judges.texts):
            own = first & (judges.codes == code)
            self._costs[judge] += float(costs[own].sum())
            self._unpriced[judge].append(times[own & ~priced & ~failed])
            for name, counts in tokens.items():
                self._tokens[name, judge] += int(counts[own].sum())

    def tokens(self, column: str, judge: str) -> int:
        """The judge's `input_tokens` or `output_tokens`."""
        return self._tokens[column, judge]

    def cost(self, judge: str | None = None) -> float | None:
        """What one judge's calls cost, or all calls. None if any of those costs is unknown."""
        judges = list(self._costs) if judge is None else [judge]
        cost = sum((self._costs[name] for name in judges), 0.0)
        unpriced = [times for name in judges for times in self._unpriced[name] if len(times)]
        if not unpriced:
            return cost
        revised = np.concatenate(self._revised)
        if not len(revised) or not np.isin(times := np.concatenate(unpriced), revised).all():
            return None
        return cost + float(np.concatenate(self._charged)[np.isin(revised, times)].sum())
