import csv
import json

import pytest

import judgemeter
from judgemeter import JudgemeterError
from judgemeter.analysis.panel.rounds import with_rounds_combined
from judgemeter.sources.load import load_sources

MET = {"labels": ["pass", "fail", "n/a"], "flag": ["fail"], "not_applicable": "n/a"}


def copies(item):
    return {"met": item["checks"]["says"]}


def checks(*entries):
    return [{"ask": f"check {n}", "points": p, "says": says} for n, (p, says) in enumerate(entries)]


def spec_of(study, items, **more):
    return {
        "items": {"path": study.write("items.jsonl", items), "each": "checks", "points": "checks.points"},
        "criteria": {"met": MET},
        "judges": {"j": {"function": copies, "version": "1"}},
    } | more


def many(count=40):
    """System new scores 3/4 or 1, and old 1/4 or 0."""
    says = {"new": [("pass", "fail"), ("pass", "pass")], "old": [("fail", "pass"), ("fail", "fail")]}
    return [
        {"id": f"{system}{n}", "system": system, "checks": checks(*zip((3, 1), own[n % 2], strict=True))}
        for system, own in says.items()
        for n in range(count // 2)
    ]


def truth(items):
    return [(f"{i['id']}/{n}", "met", c["says"]) for i in items for n, c in enumerate(i["checks"], 1)]


def test_an_items_score_is_its_unflagged_points_over_its_positive_points(study):
    items = [
        {"id": "a", "checks": checks((5, "pass"), (3, "fail"), (-2, "pass"))},
        {"id": "below", "checks": checks((2, "fail"), (-3, "pass"))},
        {"id": "skips", "checks": checks((1, "pass"), (9, "n/a"))},
        {"id": "lost", "checks": checks((1, "pass"), (1, "nonsense"))},
        {"id": "empty", "checks": []},
        {"id": "penalties", "checks": checks((-1, "pass"))},
    ]
    labelled = [
        ("a/1", "met", "pass"),
        ("a/2", "met", "pass"),
        ("a/3", "met", "fail"),
        ("lost/1", "met", "pass"),
    ]
    result = judgemeter.run(spec_of(study, items, humans=study.people(labelled)), study.run)
    assert {"empty_checklist", "no_positive_points"} <= {notice.code for notice in result.warnings}
    rows = [row for row in study.exported() if row["criterion"] == "met_score"]
    assert {(row["rater"], row["item_id"]): row.get("score") for row in rows} == {
        ("j", "a"): 3 / 8,
        ("j", "below"): -1.5,
        ("j", "skips"): 1,
        ("j", "lost"): None,
        ("ann", "a"): 1,
    }


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_run_and_its_export_rank_report_and_gate_alike(study, suffix):
    items = many()
    gates = [{"metric": "kappa", "min": 0.6}, {"metric": "mean", "min": 0.3}]
    spec = spec_of(study, items, humans=study.people(truth(items)) | {"sampled": "random"}, gates=gates)
    judgemeter.run(spec, study.run)
    file = study.folder / f"labels.{suffix}"
    judgemeter.export(study.run, file)
    reports = []
    for source, options in [
        (study.run, {}),
        (study.run, {"spec": spec}),
        (file, {"spec": spec}),
        (file, {"items": spec["items"]["path"]}),
    ]:
        ranked = judgemeter.rank(source, by="system", sampled="random", **options).to_dict()
        systems = ranked["criteria"]["met_score"]["systems"]
        assert [systems[name]["judges_alone"]["value"] for name in ("new", "old")] == pytest.approx(
            [7 / 8, 1 / 8]
        )
        report = judgemeter.report(source, resamples=200, **options).to_dict()
        assert report["method"]["cluster"] == "checklist_item"
        assert not {n["code"] for n in report["warnings"]} & {"criteria_left_out", "ids_unmatched"}
        reports.append([rater["mean"] for rater in report["criteria"]["met_score"]["raters"].values()])
    assert reports[1:] == [reports[0]] * 3
    for source in (study.run, file):
        result = judgemeter.gate(spec, source)
        assert [(c.criterion, c.verdict) for c in result.gates] == [("met", "pass"), ("met_score", "pass")]
        assert result.gates[1].estimate.value == pytest.approx(0.5)


def test_a_change_of_points_makes_the_run_stale(study):
    items = many()
    spec = spec_of(study, items, gates=[{"metric": "mean", "criterion": "met_score", "min": 0.1}])
    judgemeter.run(spec, study.run)
    assert judgemeter.gate(spec, study.run).passed
    items[0]["checks"][1]["points"] = 7
    study.write("items.jsonl", items)
    assert "1 item edited (new0/2)" in judgemeter.gate(spec, study.run).gates[0].reason


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (checks((1, "pass"), ("many", "pass")), 'line 2: entry 2 has "many" as its checks.points'),
        (checks((True, "pass")), 'has "true" as its'),
        (checks((None, "pass")), "entry 1 has no checks.points"),
        (["only text"], "entry 1 has no checks.points"),
        ([None], "entry 1 of .* is empty"),
        ("one check", "Write a list"),
        (None, "is missing"),
    ],
)
def test_a_bad_checklist_is_refused_before_any_call(study, entries, message):
    spec = spec_of(study, [{"id": "a", "checks": checks((1, "pass"))}, {"id": "b", "checks": entries}])
    with pytest.raises(JudgemeterError, match=message):
        judgemeter.run(spec, study.run)


def test_text_entries_in_a_csv_file_each_get_a_call_that_must_show_them(study):
    (study.folder / "items.csv").write_text('id,answer,checks\na,Hi,"[""is kind"", ""is short""]"\n')
    spec = {
        "items": {"path": str(study.folder / "items.csv"), "each": "checks"},
        "rubric": {"prompt": "{{ answer }}: {{ checks }}?"},
        "criteria": {"met": MET},
        "providers": {"own": {"base_url": "http://127.0.0.1:9/v1"}},
        "judges": {"j": {"provider": "own", "model": "m"}},
    }
    assert judgemeter.plan(spec).to_dict()["calls"] == 2
    with pytest.raises(JudgemeterError, match="the prompt does not use checks"):
        judgemeter.plan(spec | {"rubric": {"prompt": "{{ answer }}"}})


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_sample_takes_whole_items_and_people_label_each_entry(study, suffix):
    items = many()
    spec = spec_of(study, items, rubric={"prompt": "{{ checks.ask }}"})
    judgemeter.run(spec, study.run)
    drawn = study.folder / f"sample.{suffix}"
    result = judgemeter.sample(judgemeter.load_spec(spec), out=drawn, size=12, by_label=study.run)
    assert {name: one.population for name, one in result.strata.items()} == {
        "fail": 10,
        "fail + pass": 20,
        "pass": 10,
    }
    judgemeter.label(spec, drawn, rater="ann", out=study.folder / "sheets", sheet=True)
    with (study.folder / "sheets/ann.csv").open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    ids = {row["item_id"].partition("/")[0] for row in rows}
    assert len(ids) == 12
    assert {(r["item_id"], r["checks.ask"]) for r in rows} == {
        (f"{i}/{n + 1}", f"check {n}") for i in ids for n in (0, 1)
    }
    answers = {entry: label for entry, _, label in truth(items)}
    filled = study.write("ann.jsonl", [row | {"label": answers[row["item_id"]]} for row in rows])
    report = judgemeter.report(study.run, filled, resamples=200).to_dict()
    assert report["criteria"]["met_score"]["raters"]["ann"]["mean"]["value"] == pytest.approx(0.5, abs=0.13)
    assert not [n for n in report["warnings"] if n["code"].startswith("sample_")]
    later = study.folder / "later.jsonl"
    judgemeter.sample(judgemeter.load_spec(spec), out=later, size=28, exclude=filled)
    assert ids.isdisjoint(json.loads(line)["item_id"] for line in later.read_text().splitlines())


def test_a_list_of_ids_may_name_items_or_entries(study):
    spec = spec_of(study, many(), rubric={"prompt": "{{ checks.ask }}"})
    ids = [{"item_id": "new0"}, {"item_id": "old1/2"}]
    assert judgemeter.label(spec, ids, rater="ann", out=study.folder / "pages").items == 3


def test_entries_stay_together_inside_the_specs_cluster(study):
    items = [item | {"task": task} for item, task in zip(many(4), ["t", "t", None, None], strict=True)]
    spec = spec_of(study, items)
    spec["items"]["cluster"] = "task"
    judgemeter.run(spec, study.run)
    clusters = {}
    for row in load_sources([study.run]).items.to_pylist():
        clusters.setdefault(row["task"], set()).add(row["item_id"])
    assert sorted(map(len, clusters.values())) == [3, 3, 6]


def test_a_sample_is_stratified_by_a_field_of_the_entries_and_skips_empty_lists(study):
    spec = judgemeter.load_spec(spec_of(study, [*many(), {"id": "none", "checks": []}]))
    result = judgemeter.sample(spec, out=study.folder / "sample.jsonl", size=9, by="checks.says")
    sizes = {name: one.population for name, one in result.strata.items()}
    assert sizes == {"fail": 10, "fail + pass": 20, "pass": 10}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_export_keeps_the_specs_cluster(study, suffix):
    spec = spec_of(study, [item | {"task": f"t{n // 5}"} for n, item in enumerate(many())])
    spec["items"]["cluster"] = "task"
    judgemeter.run(spec, study.run)
    file = study.folder / f"labels.{suffix}"
    judgemeter.export(study.run, file)
    run, exported = (judgemeter.report(source, resamples=200) for source in (study.run, file))
    assert exported.criteria["met_score"].raters["j"].mean == run.criteria["met_score"].raters["j"].mean
    assert "scores_changed" not in {notice.code for notice in exported.warnings}


def test_an_export_that_is_scored_otherwise_without_its_spec_says_so(study):
    spec = spec_of(study, [{"id": "a", "checks": checks((1, "pass"), (1, "fail"), (2, "n/a"))}, *many(4)])
    judgemeter.run(spec, study.run)
    file = study.folder / "labels.csv"
    judgemeter.export(study.run, file)
    for options, warns in [({"flag": "fail"}, True), ({"spec": spec}, False)]:
        assert any(n.code == "scores_changed" for n in load_sources([file], options).warnings) == warns


@pytest.mark.parametrize(("passes", "fails"), [(4, 0), (20, 0), (19, 1)])
def test_a_few_passed_checks_do_not_prove_a_high_score(study, passes, fails):
    """With one check to an item the score is a pass rate, and Wilson's lower bounds are all below 0.85."""
    says = ["pass"] * passes + ["fail"] * fails
    items = [{"id": n, "checks": checks((1, label))} for n, label in enumerate(says)]
    spec = spec_of(study, items, gates=[{"metric": "mean", "criterion": "met_score", "min": 0.84}])
    judgemeter.run(spec, study.run)
    assert not judgemeter.gate(spec, study.run).passed


def test_two_rounds_of_a_sample_are_pooled_by_whole_items(study):
    """The ten items of one topic score 1, and the thirty of the other 0, whichever are drawn."""
    items = [
        {"id": n, "topic": says, "checks": checks(*[(1, says)] * (1 + n % 3))}
        for n, says in enumerate(["pass"] * 10 + ["fail"] * 30)
    ]
    spec = judgemeter.load_spec(spec_of(study, items, rubric={"prompt": "{{ checks.ask }}"}))
    judgemeter.run(spec, study.run)
    answers, filled = {entry: label for entry, _, label in truth(items)}, []
    for name in ("first", "second"):
        drawn = study.folder / f"{name}.jsonl"
        judgemeter.sample(spec, out=drawn, size=8, by="topic", exclude=filled)
        judgemeter.label(spec, drawn, rater="ann", out=study.folder / name, sheet=True)
        with (study.folder / name / "ann.csv").open(encoding="utf-8-sig") as stream:
            rows = [row | {"label": answers[row["item_id"]]} for row in csv.DictReader(stream)]
        filled.append(study.write(f"labels-{name}.jsonl", rows))
    dataset = load_sources([study.run, *filled])
    weights = with_rounds_combined(dataset.items).select(["topic", "sample_weight"]).drop_null()
    assert {tuple(row.values()) for row in weights.to_pylist()} == {("pass", 10 / 8), ("fail", 30 / 8)}
    mean = judgemeter.report(study.run, *filled, resamples=200).criteria["met_score"].raters["ann"].mean
    assert (mean.value, mean.n) == (pytest.approx(0.25), 16)


def test_no_advice_asks_for_a_threshold_on_the_score(study):
    items = many(8)
    judgemeter.run(spec_of(study, items), study.run)
    findings = judgemeter.report(study.run, resamples=200).criteria["met_score"].findings
    assert not [finding for finding in findings if "threshold" in finding.message]
    people = study.people(truth(items))["path"]
    result = judgemeter.choose(study.run, people, human="ann", resamples=200)
    assert list(result.criteria) == ["met"]
    assert not [notice for notice in result.warnings if "met_score" in notice.message]
    with pytest.raises(JudgemeterError, match="Choose by the criterion of its entries"):
        judgemeter.choose(study.run, people, human="ann", criterion="met_score")


def test_the_corrected_score_stays_within_its_range(study):
    items = [{"id": n, "checks": checks((1, "pass"))} for n in range(30)]
    judgemeter.run(
        spec_of(study, items, humans=study.people(truth(items)) | {"sampled": "random"}), study.run
    )
    mean = judgemeter.report(study.run, resamples=200).criteria["met_score"].corrected["j"].mean
    assert 0 <= mean.low < mean.value == mean.high == 1
