"""Any small table, however sparse or lopsided, gives a report without a NaN or a NumPy warning."""

import io
import json

import numpy as np
import pytest
from rich.console import Console

from judgemeter.api.report import report
from judgemeter.render.report import print_report
from tests.analysis.labels import rows

CRITERIA = [
    {"labels": ["fail", "pass"], "flag": ["fail"]},
    {"labels": ["A", "B", "tie"]},
    {"labels": [1, 2, 2.5, 5], "flag": [1, 2], "tolerance": 0.5, "swap": "mirror"},
    {"labels": ["bad", "fine", "n/a"], "flag": ["bad"], "not_applicable": "n/a", "ordered": True},
]


def odd_case(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    criterion, size = pick(*CRITERIA), pick(1, 2, 5, 45)
    fields = {"topic": rng.integers(0, 3, size).tolist(), "chat": rng.integers(0, pick(1, 9), size).tolist()}
    if pick(True, False):
        fields["sample_weight"] = [pick(1, 9, 9, pick(None, 1, 1)) for _ in range(size)]

    def labels(junk):
        choices = [*criterion["labels"][: pick(1, 4, 4)], *[junk] * pick(0, 1, 30), *[None] * pick(0, 0, 2)]
        return [pick(*choices) for _ in range(size)]

    source = rows("first", [criterion["labels"][0]], fields=fields, kind=pick("human", "llm"))
    for person in range(pick(0, 1, 3)):
        source += rows(f"h{person}", labels(None), fields=fields)
    for judge in range(pick(0, 1, 3)):
        for call in ({}, {"trial": 2}, {"order": "swapped"})[pick(0, 0, 0, 1) : pick(1, 3)]:
            source += rows(f"j{judge}", labels("junk"), fields=fields, **call)
    return source, {
        "spec": {"criteria": {"c": criterion}},
        "items": [{"item_id": f"i{i}", "text": "x" * pick(0, 200, 900)} for i in range(size)],
        "stratum": pick(None, "topic"),
        "cluster": pick(None, "chat"),
        "sampled": pick(None, "random", "stratified", "by_human_label", "by_hand"),
        "average": pick(None, None, "both", "orders", "trials"),
        "interval": pick("dirichlet", "dirichlet", "bca"),
        "common": pick(False, True),
    }


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(40))
def test_an_odd_table_gives_a_whole_report(seed):
    source, options = odd_case(seed)
    result = report(source, resamples=100, dawid_skene=True, alt_test=True, **options)
    json.dumps(result.to_dict(), allow_nan=False)
    screen = Console(file=io.StringIO(), width=80)
    print_report(result, screen, full=bool(seed % 2), details=bool(seed % 4))
    assert result.criteria["c"].findings
    assert "None" not in screen.file.getvalue()
