"""A crowd is held as rows, and every figure must be what it is with an array for each rater."""

import numpy as np
import pytest

from judgemeter import report
from judgemeter.analysis.panel import coding, rows
from tests.analysis.labels import panel, table

LABELS = ["1", "2", "3", "n/a"]


def crowd(kind, items=240, raters=120):
    """Three simulated raters for each item, one of whom labels a second time, and two judges."""
    draw = np.random.default_rng(0)
    truth = draw.integers(0, 4, items)
    cells = [(item, f"r{n}", kind, 1) for item in range(items) for n in draw.choice(raters, 3, replace=False)]
    cells += [(item, judge, "llm", 1) for item in range(items - 9) for judge in "jk"]
    return [
        {
            "item_id": f"i{item}",
            "rater": rater,
            "rater_kind": own,
            "trial": trial,
            "label": None if draw.random() < 0.05 else LABELS[truth[item] if draw.random() < 0.8 else 0],
            "topic": f"t{item % 2}",
            "sample_weight": 1 + item % 3,
            "rationale": "a note" * (item % 7 == 0),
        }
        for item, rater, own, trial in [*cells, (*cells[-2 * (items - 9) - 1][:3], 2)]
    ]


@pytest.mark.parametrize(("kind", "options"), [("human", {"average": "trials"}), ("llm", {})])
def test_a_crowd_gets_the_same_report_as_arrays(kind, options, monkeypatch):
    options |= {"stratum": "topic", "flag": "1", "sampled": "random", "resamples": 100}
    assert len(panel(crowd(kind)).codes.members) > 110
    as_rows = report(crowd(kind), **options).to_dict()
    monkeypatch.setattr(coding, "_SMALLEST_CROWD", 10**6)
    assert as_rows == report(crowd(kind), **options).to_dict()


@pytest.mark.parametrize("order", ["item_id", "rater"])
def test_items_are_numbered_alike_in_parts(order, monkeypatch):
    monkeypatch.setattr(rows, "_ROWS_AT_ONCE", 4)
    found = panel(sorted(table(a="xyxyy", b="xxyy", c="yyyxx"), key=lambda row: row[order]))
    assert found.item_ids.to_pylist() == ["i0", "i1", "i2", "i3", "i4"]
    assert found.matrix("abc").T.tolist() == [[0, 1, 0, 1, 1], [0, 0, 1, 1, -1], [1, 1, 1, 0, 0]]
