import csv
import json
import re

from tests.docs.pages import output, run_page


def test_the_acceptance_page_ends_in_a_pinned_judge(tmp_path):
    printed, folder = run_page("acceptance.md", tmp_path)
    assert output(printed, "judgemeter gate").startswith("PASS exec_claims: 5 passed")
    assert "pinned to the calibration of" in output(printed, "judgemeter report")
    record = json.loads((folder / "calibration.json").read_text())
    assert record["judges"]["primary"]["models_served"] == ["reviewer"]
    assert record["policy"]["id"] == "BEHAVIOR-EXEC-CLAIMS"


def test_the_audit_page_stops_early_and_finds_the_planted_conflicts(tmp_path):
    printed, folder = run_page("audit.md", tmp_path)
    assert "saved" in output(printed, "judgemeter run spec.toml --out runs/audit --until-width")
    assert "not accuracy" in output(printed, "judgemeter report")
    items = [json.loads(line) for line in (folder / "items.jsonl").read_text().splitlines()]
    planted = {item["item_id"] for item in items if "direction=conflict" in item["log"]}
    with (folder / "conflicts.csv").open(encoding="utf-8") as stream:
        found = {row["item_id"] for row in csv.DictReader(stream)}
    assert len(planted & found) > 0.9 * len(planted)
    assert len(found) < 2 * len(planted)
    assert list((folder / "labelling").glob("*.html"))


def test_the_drift_page_finds_the_lenient_fallback_and_the_squeeze(tmp_path):
    printed, _ = run_page("drift.md", tmp_path)
    assert output(printed, "judgemeter compare runs/march runs/march").count("Drift.") == 4
    # The grader's noise is not seeded, so one such check in twenty may call drift somewhere.
    assert output(printed, "judgemeter compare runs/march runs/april").count("Stable.") >= 2
    assert output(printed, "judgemeter gate spec.toml runs/april").startswith("PASS")
    assert output(printed, "judgemeter compare runs/march runs/may").count("Drift.") == 4
    assert "fail shift in <5.5" in output(printed, "judgemeter gate spec.toml runs/may")


def test_the_report_page_runs_on_the_demos_files(tmp_path):
    printed, folder = run_page("report.md", tmp_path)
    document = json.loads(output(printed, "judgemeter report demo/run --stratum"))
    consensus = document["criteria"]["verdict"]["consensus"]
    assert len((folder / "certain.jsonl").read_text().splitlines()) == consensus["at_least"][2]
    disputed = document["criteria"]["verdict"]["disagreements"]["among_judges"]["count"]
    assert len((folder / "queue.jsonl").read_text().splitlines()) == disputed
    assert "Judges differ" in (folder / "report.html").read_text(encoding="utf-8")


def test_the_rank_page_corrects_a_flattering_judge(tmp_path):
    printed, folder = run_page("rank.md", tmp_path)
    found = re.match(
        r"[-+] new is better than old by \S+ points \[(\S+), (\S+)\].*? alone says (\S+)\.",
        output(printed, "judgemeter rank"),
    )
    low, high, judged = map(float, found.groups())
    assert low < 8 < high < judged
    assert "difference of new less old" in (folder / "gate.md").read_text(encoding="utf-8")


def test_the_choose_page_finds_a_cheaper_judge_and_a_cascade(tmp_path):
    printed, folder = run_page("choose.md", tmp_path)
    assert output(printed, "judgemeter choose runs/choose --html").startswith("+ Use ")
    cascade = output(printed, "judgemeter choose runs/choose --cascade")
    assert cascade.startswith("+ Ask small, then large")
    assert "against large alone" in cascade
    assert '[panels.ladder] judges = ["small", "large"] min_confidence = [0.' in cascade
    assert "Agreement against cost" in (folder / "choose.html").read_text(encoding="utf-8")
