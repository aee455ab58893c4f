"""Stops a run once every judge's flag rate is known closely enough.

The intervals are confidence sequences, which hold however often they are looked at. Items are judged in
rounds of a fixed random order and counted only when their round is whole, so quick replies count no sooner.
"""

import math
from collections import Counter

import numpy as np
import pyarrow as pa

from judgemeter.errors import SpecError
from judgemeter.results.run import EarlyStop
from judgemeter.runner.calls.calls import Calls, Numbers
from judgemeter.runner.schedule.rules import partial_judges
from judgemeter.runner.schedule.stored import StoredCalls
from judgemeter.runner.schedule.weighted_rate import Floats, weighted_interval
from judgemeter.spec.model import Spec
from judgemeter.spec.scale import label_number
from judgemeter.store.verdicts import label_codes
from judgemeter.tables.cells import cell_text, decimal_point
from judgemeter.tables.schema import WEIGHT
from judgemeter_stats import confidence_sequence

_FIRST_ROUND = 100
_LEAST_GROWTH, _MOST_GROWTH = 1.03, 2.0


def check_can_stop_early(spec: Spec) -> None:
    if not any(scale.flag for scale in spec.scales.values()):
        raise SpecError(f'{spec.place}: --until-width needs a flag rate. Give a criterion flag = ["..."].')
    for name, scale in spec.scales.items():
        for judge in spec.judges if scale.flag and scale.range else ():
            if not scale.cuts(judge) and judge not in partial_judges(spec):
                raise SpecError(
                    f"{spec.place}: --until-width needs a flag rate, and no threshold turns the scores of "
                    f"{judge} into labels. Set threshold under [criteria.{name}]."
                )


class FlagRates:
    def __init__(self, spec: Spec, calls: Calls, items: Numbers, width: float) -> None:
        """`items` are in the random order in which they will be judged."""
        self.judged = 0
        self._spec, self._calls, self._items, self._width = spec, calls, items, width
        self._scored: Counter[tuple[str, str]] = Counter()
        self._flagged: Counter[tuple[str, str]] = Counter()
        self._weights: Floats | None = None
        # With weights: for each item, 1 if it is flagged, 0 if not and NaN without a verdict.
        self._flags: dict[tuple[str, str], Floats] = {}

    def use_weights(self, metadata: pa.Table) -> None:
        """Weighs the rates as a report does: by the design weights, if every item has one."""
        name = self._spec.items.sample_weight or WEIGHT
        cells = metadata[name].to_pylist() if name in metadata.column_names else []
        weights = np.array(
            [label_number(decimal_point(cell_text(cell).strip())) or 0 for cell in cells], float
        )
        if len(weights) and 0 < weights.min() < weights.max():
            self._weights = weights

    def next_round(self) -> Numbers:
        """The items to judge next; none when the intervals are narrow enough or the items have run out."""
        widest = self._widest()
        if widest <= self._width:
            return self._items[:0]
        # Width shrinks roughly as 1/sqrt(n). Aiming a little short keeps the last round from overshooting.
        growth = min(max((widest / self._width) ** 1.5, _LEAST_GROWTH), _MOST_GROWTH)
        return self._items[self.judged : max(_FIRST_ROUND, math.ceil(self.judged * growth))]

    def count(self, items: Numbers, stored: StoredCalls) -> None:
        self.judged += len(items)
        numbers = self._calls.of_items(items)
        for place, slot in enumerate(self._calls.slots):
            if slot.trial > 1 or slot.swapped or slot.judge in partial_judges(self._spec):
                continue
            own = numbers[numbers % len(self._calls.slots) == place]
            rows = stored.replies.take(stored.positions[own], ["labels", "scores"])
            for column, (criterion, scale) in enumerate(self._spec.scales.items()):
                if scale.flag:
                    codes = label_codes(rows, column, scale, slot.judge)
                    flagged = scale.flags(codes)[codes >= 0]
                    if self._weights is not None:
                        blank = np.full(len(self._weights), np.nan)
                        flags = self._flags.setdefault((slot.judge, criterion), blank)
                        flags[own[codes >= 0] // len(self._calls.slots)] = flagged
                    self._scored[slot.judge, criterion] += len(flagged)
                    self._flagged[slot.judge, criterion] += int(flagged.sum())

    def _intervals(self) -> dict[tuple[str, str], tuple[float, float]]:
        if self._weights is not None:
            return {rate: self._weighted(flags, self._weights) for rate, flags in self._flags.items()}
        intervals = dict.fromkeys(self._scored, (0.0, 1.0))
        for rate, scored in self._scored.items():
            # Items without a verdict are left out of the rate. The largest possible population is safe.
            population = len(self._calls.ids) - (self.judged - scored)
            if scored and (found := confidence_sequence(self._flagged[rate], scored, population=population)):
                intervals[rate] = (found.low or 0.0, 1.0 if found.high is None else found.high)
        return intervals

    def _weighted(self, flags: Floats, weights: Floats) -> tuple[float, float]:
        seen = self._items[: self.judged]
        counted = weights[seen] * ~np.isnan(flags[seen])
        return weighted_interval(np.nan_to_num(flags[seen]), counted, len(weights), weights.max())

    def _widest(self) -> float:
        return max((high - low for low, high in self._intervals().values()), default=1.0)

    def result(self, calls_saved: int, cost_saved: float | None) -> EarlyStop:
        by_judge: dict[str, dict[str, tuple[float, float]]] = {}
        for (judge, criterion), interval in self._intervals().items():
            by_judge.setdefault(judge, {})[criterion] = interval
        reached = self._widest() <= self._width
        return EarlyStop(self._width, reached, self.judged, by_judge, calls_saved, cost_saved)
