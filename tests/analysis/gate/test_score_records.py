"""Gates on the scores of a run, and what its calibration record pins."""

import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

import judgemeter
from tests.analysis.sections.test_score_figures import FAITHFUL, GOOD, PEOPLE, SCORE

ITEMS = [{"id": n, "value": float(score)} for n, score in enumerate(SCORE[:100])]
LABELS = [{"item_id": n, "rater": "person", "label": label} for n, label in enumerate(PEOPLE[:100])]
AUC, KAPPA = {"metric": "auc", "min": 0.6}, {"metric": "kappa", "min": 0.1}


def value_of(item):
    return item["value"]


def spec_of(gates, record=None, **keys):
    return {
        "criteria": {"verdict": FAITHFUL | {"threshold": 0.45} | keys},
        "judges": {name: {"function": value_of} for name in "ab"},
        "gates": gates,
        **({"calibration": str(record)} if record else {}),
    }


def gated(spec, run, **options):
    judgemeter.run(spec, run, items=ITEMS)
    return judgemeter.gate(spec, run, LABELS, human="person", **options).gates


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    checks = gated(spec_of([AUC, KAPPA]), folder / "run", record=folder / "record.json")
    assert checks[0].estimate.value == approx(roc_auc_score(GOOD[:100], SCORE[:100]))
    return folder / "record.json"


@pytest.mark.parametrize(
    ("keys", "stale"),
    [
        ({"threshold": {"a": 0.45, "b": 0.45}, "high": "pass"}, []),
        ({"threshold": 0.5}, ["a", "b"]),
        ({"threshold": {"a": 0.45, "b": 0.5}}, ["b"]),
        ({"high": "fail"}, ["a", "b"]),
        ({"range": [0, 2]}, ["a", "b"]),
    ],
)
def test_a_gate_on_scores_does_not_excuse_a_stale_record(record, tmp_path, keys, stale):
    checks = gated(spec_of([AUC], record, **keys), tmp_path / "run")
    assert [check.judge for check in checks if "is stale" in check.reason] == stale
    assert [check.judge for check in checks if check.verdict != "pass"] == stale


def test_a_gate_on_kappa_vouches_for_a_new_threshold(record, tmp_path):
    checks = gated(spec_of([AUC, KAPPA], record, threshold=0.5), tmp_path / "run")
    assert {check.verdict for check in checks} == {"pass"}
