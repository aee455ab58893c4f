"""What a panel costs: the calls to its judges that it needs."""

from collections.abc import Mapping, Sequence

import numpy as np

from judgemeter.analysis.panel.coding import build_panels
from judgemeter.analysis.panel.panel import ABSENT, NO_VERDICT, NOT_ASKED, ORIGINAL, Panel
from judgemeter.spec.panels import JudgePanel
from judgemeter.spec.scale import Numbers
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.panels import cascade_steps


def with_panel_costs(dataset: Dataset, costs: Mapping[str, float]) -> dict[str, float]:
    """Adds each panel whose judges and their costs are known. All costs are for 1,000 items."""
    known = {
        name: info.panel
        for name, info in dataset.judges.items()
        if info.panel is not None and all(judge in costs for judge in info.panel.judges)
    }
    criteria = list(build_panels(dataset).values()) if any(p.min_confidence for p in known.values()) else []
    found = dict(costs)
    for name, own in known.items():
        shares = _asked_shares(criteria, own) if own.min_confidence else [1.0] * len(own.judges)
        if shares:
            found[name] = sum(share * costs[judge] for share, judge in zip(shares, own.judges, strict=True))
    return found


def _asked_shares(criteria: Sequence[Panel], cascade: JudgePanel) -> list[float]:
    """The share of items that reach each step. An item goes on while any of its criteria is undecided."""
    steps = len(cascade.judges)
    last = np.full(max((int(panel.item_rows.max(initial=-1)) for panel in criteria), default=-1) + 1, -1)
    weights = np.ones(len(last))
    for panel in criteria:
        if cascade.judges[0] not in panel.all_judges:
            continue
        decider = cascade_steps(
            np.stack([_sureness(panel, judge) for judge in cascade.judges]), cascade.min_confidence or ()
        )
        unasked = (ABSENT, NOT_ASKED, NO_VERDICT["human_review"])
        asked = ~np.isin(panel.outcomes(cascade.judges[0]), unasked) & (panel.item_rows >= 0)
        np.maximum.at(last, panel.item_rows[asked], np.where(decider < 0, steps - 1, decider)[asked])
        if (own := panel.sampling.weights_of(asked)) is not None:
            weights[panel.item_rows[asked]] = own
    total = weights[last >= 0].sum()
    return [float(weights[last >= step].sum() / total) for step in range(steps)] if total else []


def _sureness(panel: Panel, judge: str) -> Numbers:
    """The judge's confidence in each verdict: 0 where it states none, and NaN where there is no verdict."""
    if judge not in panel.all_judges:
        return np.full(panel.size, np.nan)
    stated = np.nan_to_num(panel.confidences[judge][0, ORIGINAL]) if judge in panel.confidences else 0.0
    return np.where(panel.outcomes(judge) >= 0, stated, np.nan)
