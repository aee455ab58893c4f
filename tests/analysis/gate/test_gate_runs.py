"""Gates on real runs of a function judge: fingerprints, policy evidence and calibration records."""

import json
import shutil
import sys

import numpy as np
import pytest

from judgemeter import JudgemeterError, compare, gate, report, run
from judgemeter.analysis.record.flag_rate import corrected_by_record
from judgemeter.results.record import FlagAccuracy
from judgemeter_stats import proportion
from tests.conftest import ROOT

SPEC = """
calibration = "record.json"
items = { path = "items.csv" }
rubric = { version = "v1" }
humans = { path = "people.csv" }
policy = { id = "P", version = "1", owner = "evals", register = "policies.toml" }
criteria.verdict = { labels = ["pass", "fail"], flag = ["fail"] }
judges.primary = { function = "gated_grader:grade", version = "1" }
gates = [{ metric = "recall", min = 0.9 }]
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "gated_grader", raising=False)
    truth = [f"{i},{'fail' if i % 2 else 'pass'}" for i in range(80)]
    files = {
        "spec.toml": SPEC,
        "policies.toml": 'P = "1"',
        "items.csv": "\n".join(["item_id,truth", *truth]),
        "people.csv": "\n".join(["item_id,label,rater", *(f"{line},first" for line in truth)]),
        "gated_grader.py": "def grade(item):\n    return {'verdict': item['truth']}",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    run("spec.toml", "run")
    return tmp_path


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def judge_line(source, **options):
    return report(source, resamples=100, **options).criteria["verdict"].cards["primary"].lines["Judge"]


def test_a_gate_needs_neither_the_users_code_nor_the_items(project):
    (project / "gated_grader.py").unlink()
    (project / "items.csv").unlink()
    del sys.modules["gated_grader"]
    result = gate("spec.toml", "run")
    assert result.verdict == "pass"
    assert {"items_unchecked", "code_unchecked"} <= {notice.code for notice in result.warnings}
    assert "gated_grader" not in sys.modules


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        ("spec.toml", '"v1"', '"v2"', "the rubric of primary changed"),
        ("spec.toml", 'grade", version = "1"', 'grade", version = "2"', "the model of primary changed"),
        ("spec.toml", "judges.primary", "judges.other", "The spec has no judge primary"),
        ("policies.toml", '"1"', '"2"', 'P is at "1" here, and policies.toml now says "2"'),
        ("policies.toml", "P", "Q", "P is not in policies.toml"),
    ],
)
def test_evidence_that_is_no_longer_of_this_spec_is_undecided(project, file, old, new, reason):
    edit(project / file, old, new)
    result = gate("spec.toml", "run", record="record.json")
    assert result.verdict == "undecided"
    assert reason in result.gates[0].reason
    assert not (project / "record.json").exists()


def test_a_judge_that_the_run_lacks_does_not_pass(project):
    edit(project / "spec.toml", "gates =", 'judges.second = { function = "a:b", version = "1" }\ngates =')
    verdicts = {check.judge: check.verdict for check in gate("spec.toml", "run").gates}
    assert verdicts == {"primary": "pass", "second": "undecided"}


def test_the_specs_people_replace_the_copy_in_the_run_with_a_baseline_too(project):
    edit(project / "people.csv", ",pass", ",fail")
    for baseline in (None, "run"):
        assert gate("spec.toml", "run", baseline=baseline).gates[0].estimate.value == 0.5


def test_a_pass_pins_the_judge_and_any_change_makes_it_stale(project):
    assert judge_line("run").endswith("not pinned")
    assert gate("spec.toml", "run", record="record.json").record == "record.json"
    assert "pinned to the calibration of" in judge_line("run", spec="spec.toml")
    run("spec.toml", "later")
    assert "judge-human kappa 1.00" in judge_line("later")
    edit(project / "spec.toml", '"v1"', '"v2"')
    run("spec.toml", "edited")
    assert "stale: the rubric changed" in judge_line("edited")
    assert "record_stale" in {notice.code for notice in gate("spec.toml", "edited").warnings}
    assert compare("later", "edited", resamples=100).comparisons[0].differences == ("rubric",)


def test_a_record_of_format_1_still_pins(project):
    shutil.copy(ROOT / "tests/fixtures/calibration-record-1.json", project / "record.json")
    assert "pinned to the calibration of 2026-12-25 (verdict: judge-human kappa 1.00" in judge_line(
        "run", spec="spec.toml"
    )


@pytest.mark.parametrize("damage", [{"format": 2}, {"judges": []}, {"ceiling": {"verdict": {"value": "x"}}}])
def test_a_record_that_cannot_be_read_pins_nothing(project, damage):
    stored = json.loads((ROOT / "tests/fixtures/calibration-record-1.json").read_text())
    (project / "record.json").write_text(json.dumps(stored | damage))
    assert "not pinned: the calibration record cannot be read" in judge_line("run", spec="spec.toml")


@pytest.mark.parametrize("name", ["spec.toml", "people.csv"])
def test_an_output_never_overwrites_an_input(project, name):
    with pytest.raises(JudgemeterError, match="would be overwritten"):
        gate("spec.toml", "run", markdown=name)


def test_a_report_holds_people_to_the_floor_that_the_run_was_made_under(project):
    edit(project / "spec.toml", '"people.csv"', '"people.csv", floor = 0.8')
    run("spec.toml", "run")
    assert report("run", resamples=100).method.floor == 0.8


def test_calls_not_asked_yet_are_no_fault_of_the_judge(project):
    run("spec.toml", "trial", limit=10)
    result = report("trial", resamples=100)
    part = result.criteria["verdict"]
    rater, calibration = part.raters["primary"], part.calibration["primary"]
    assert (rater.scored, rater.total, rater.not_asked) == (10, 80, 70)
    assert rater.outcomes == {"ok": 10, "failed": 70}
    assert (calibration.missing, calibration.kappa_missing_as_wrong) == (0, None)
    assert "missing_verdicts" not in {notice.code for notice in result.warnings}
    assert part.cards["primary"].lines["Score"].endswith("10 of 80 scored, 70 not asked yet")


@pytest.mark.parametrize(("sampled", "corrects"), [("random", True), ("by_hand", False)])
def test_a_pinned_card_takes_its_figures_from_the_record(project, sampled, corrects):
    # The judge finds every failure and flags a quarter of the passes, so 40% flagged means 20% failing.
    people = [f"{i},{'fail' if i % 4 == 0 else 'pass'},first" for i in range(160)]
    said = [f"{i},{'fail' if i % 4 == 0 or i < 40 else 'pass'}" for i in range(160)]
    (project / "people.csv").write_text("\n".join(["item_id,label,rater", *people]))
    (project / "items.csv").write_text("\n".join(["item_id,truth", *said]))
    edit(project / "spec.toml", '"people.csv"', f'"people.csv", sampled = "{sampled}"')
    run("spec.toml", "run")
    assert gate("spec.toml", "run", record="record.json")
    edit(project / "spec.toml", "humans =", "# ")
    run("spec.toml", "later", items=[{"truth": "fail" if i < 200 else "pass"} for i in range(500)])
    part = report("later", resamples=100).criteria["verdict"]
    card = part.cards["primary"]
    assert "agreement_not_accuracy" not in {finding.code for finding in part.findings}
    assert "from the calibration of" in card.lines["Judge-human kappa"]
    assert "passed its calibration" in card.reading
    assert card.lines.get("Corrected", "").startswith("20.0%") == corrects


def test_a_changed_function_unpins_the_judge_unless_it_is_the_same(project):
    gate("spec.toml", "run", record="record.json")
    edit(project / "gated_grader.py", "def", "# A note.\ndef")
    run("spec.toml", "later")
    assert "stale: the file of the function changed" in judge_line("later")
    run("spec.toml", "later", same_judge="primary")
    assert "pinned to" in judge_line("later")


def test_the_rate_that_a_record_corrects_covers_the_truth():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        found, spared, flagged = (
            proportion(int(random.binomial(n, share)), n)
            for n, share in ((60, 0.9), (200, 0.95), (1000, 0.1 * 0.9 + 0.9 * 0.05))
        )
        rate = corrected_by_record(flagged, FlagAccuracy(("fail",), found, spared))
        covered += rate.low <= 0.1 <= rate.high
    assert covered / 400 >= 0.93
