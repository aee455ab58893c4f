import json

import numpy as np
import pytest

import judgemeter
from tests.analysis.labels import part

ITEMS = [
    {"item_id": f"i{i}", "truth": "fail" if i < 50 else "pass", "topic": "rare" if i % 10 == 0 else "common"}
    for i in range(1000)
]


def labelled(folder, *rounds, seed=0):
    files = []
    for number, options in enumerate(rounds):
        path = folder / f"{seed}-{number}.jsonl"
        judgemeter.sample(ITEMS, out=path, size=100, seed=seed, exclude=files or None, **options)
        files.append(path)
    drawn = [json.loads(line) for path in files for line in path.read_text().splitlines()]
    return [row | {"rater": "h", "rater_kind": "human", "label": row["truth"]} for row in drawn]


def rate(rows):
    return part(rows, flag="fail", brief=True).raters["h"].flag_rate.value


ENRICHED = {"by": "truth", "share": "fail=40%"}


@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_rounds_with_the_same_strata_are_pooled(tmp_path, rounds):
    assert rate(labelled(tmp_path, ENRICHED, *[ENRICHED, {"by": "truth"}][: rounds - 1])) == pytest.approx(
        0.05
    )


def test_rounds_with_other_strata_are_averaged(tmp_path):
    rows = labelled(tmp_path, ENRICHED, {"by": "topic"})
    second = (40 + sum(row["sample_weight"] for row in rows[100:] if row["label"] == "fail")) / 1000
    assert rate(rows) == pytest.approx(np.mean([0.05, second]))


def test_samples_of_separate_populations_keep_their_weights(tmp_path):
    rows = []
    for name, items in (("a", ITEMS[:300]), ("b", ITEMS[300:])):
        judgemeter.sample(items, out=tmp_path / f"{name}.jsonl", size=50, by="truth")
        rows += map(json.loads, (tmp_path / f"{name}.jsonl").read_text().splitlines())
    assert rate([row | {"rater": "h", "label": row["truth"]} for row in rows]) == pytest.approx(0.05)
