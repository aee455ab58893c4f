import pytest

import judgemeter
from judgemeter.analysis.report.table import SECTIONS
from judgemeter.analysis.sections.section import View
from tests.analysis.labels import rows

LABELS = ["pass", "fail"] * 30
FIELDS = {"topic": ["a", "a", "b"] * 20, "confidence": [0.6, 0.9, 0.9, 0.8] * 15}
TABLE = [
    *rows("human", LABELS, fields={"topic": FIELDS["topic"]}),
    *rows("small", LABELS, fields=FIELDS),
    *rows("large", LABELS, fields=FIELDS, rater_role="hard_items"),
]


@pytest.mark.parametrize("name", ["strata", "pairs", "coverage", "confusion"])
def test_tables_and_charts_mark_a_judge_of_hard_items(name):
    result = judgemeter.report(TABLE, stratum="topic", resamples=200)
    (part,), section = result.criteria.values(), SECTIONS[name]
    view = View(method=result.method, full=True)
    for draw in (section.blocks, section.plots):
        assert "large (hard items)" in repr(list(draw(part, view)))


def test_a_gate_marks_a_judge_of_hard_items():
    spec = {"criteria": {"verdict": {"labels": ["pass", "fail"]}}, "gates": [{"metric": "kappa", "min": 0.5}]}
    result = judgemeter.gate(spec, TABLE)
    assert {check.judge: check.hard_items_only for check in result.gates} == {"small": None, "large": True}
    assert "large (hard items)" in result.to_html()
