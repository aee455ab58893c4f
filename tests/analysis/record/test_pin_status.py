import json
from dataclasses import replace

from judgemeter.analysis.record.pinning import pin_status
from judgemeter.spec.identity.fingerprint import digest
from judgemeter.tables.dataset import JudgeInfo
from judgemeter.tables.labels.stack import stack
from tests.conftest import ROOT


def status(name, served):
    record = json.loads((ROOT / "tests/fixtures/calibration-record-1.json").read_text())
    pinned = record["judges"]["primary"]
    pinned["models_served"] = ["m-01"]
    parts = pinned["fingerprints"]
    judge = JudgeInfo(models_served=served, fingerprint=digest(parts), fingerprints=parts)
    return pin_status(replace(stack([]), judges={name: judge}, record=record), name)


def test_another_served_model_makes_the_record_stale():
    assert status("primary", ("m-01",)).startswith("pinned")
    assert status("primary", ("m-02",)).startswith("stale: the served model (m-01, now m-02) changed")


def test_a_record_pins_only_its_own_judges():
    assert status("other", ("m-01",)).startswith("not pinned")
