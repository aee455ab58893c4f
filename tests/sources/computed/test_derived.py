import pytest

import judgemeter
from judgemeter import JudgemeterError
from judgemeter.spec.derive import Derivation

BOTH = "'fail' if 'fail' in (tone, facts) else 'pass'"
TWO = {"labels": ["pass", "fail"], "flag": ["fail"]}
CASES = [("pass", "pass"), ("pass", "fail"), ("fail", "pass"), ("pass", "pass")]


def copies(item):
    return {"tone": item["t"], "facts": item["f"]}


def spec_of(study, cases, derive=BOTH, **more):
    items = [{"id": f"i{n}", "t": tone, "f": facts} for n, (tone, facts) in enumerate(cases)]
    return {
        "items": {"path": study.write("items.jsonl", items)},
        "criteria": {"overall": TWO | {"derive": derive}, "tone": TWO, "facts": TWO},
        "judges": {"j": {"function": copies, "version": "1"}},
    } | more


def overall(study):
    rows = (row for row in study.exported() if row["criterion"] == "overall")
    return {(row["rater"], row["item_id"]): row.get("label") or row["outcome"] for row in rows}


def test_judges_and_people_get_the_derived_label_unless_a_part_is_missing(study):
    people = study.people([("i0", "tone", "pass"), ("i0", "facts", "fail"), ("i1", "tone", "fail")])
    judgemeter.run(spec_of(study, [*CASES[:2], ("fail", "nonsense")], humans=people), study.run)
    assert overall(study) == {
        ("j", "i0"): "pass",
        ("j", "i1"): "fail",
        ("j", "i2"): "unparseable",
        ("ann", "i0"): "fail",
    }


def test_a_change_costs_no_call_but_unpins_the_record(study):
    cases = CASES * 15
    labels = [
        (f"i{n}", c, x) for n, case in enumerate(cases) for c, x in zip(("tone", "facts"), case, strict=True)
    ]
    more = {
        "humans": study.people(labels),
        "gates": [{"metric": "kappa", "criterion": "overall", "min": 0.6}],
    }
    spec, record = spec_of(study, cases, **more), study.folder / "record.json"
    plain = spec | {"criteria": {"tone": TWO, "facts": TWO}}
    judgemeter.run(plain, study.run)
    assert judgemeter.gate(spec, study.run, record=record).passed
    for derive, status in [(BOTH, "pinned to"), ("tone", "stale: the derive of overall")]:
        spec = spec_of(study, cases, derive, calibration=str(record), **more)
        assert judgemeter.run(spec, study.run).to_dict()["judges"]["j"]["sent"] == 0
        assert status in str(
            judgemeter.report(study.run, resamples=200).to_dict()["criteria"]["overall"]["cards"]
        )
    assert overall(study)["j", "i1"] == "pass"


def test_a_file_is_derived_once_for_each_combination_with_numbers_as_numbers(monkeypatch):
    grade = {"labels": [1, 2, 3]}
    spec = judgemeter.load_spec(
        {
            "criteria": {
                "good": {"labels": [True, False], "derive": "total >= 4"},
                "total": {"labels": [2, 3, 4, 5, 6], "derive": "a + b"},
                "a": grade,
                "b": grade,
            }
        }
    )
    rows = [
        {"item_id": n, "rater": "j", "criterion": name, "label": label}
        for n in range(500)
        for name, label in (("a", 1 + n % 2), ("b", 2))
    ]
    seen, label = [], Derivation.label
    monkeypatch.setattr(Derivation, "label", lambda self, labels: seen.append(labels) or label(self, labels))
    criteria = judgemeter.report(rows, spec=spec, resamples=200).to_dict()["criteria"]
    assert criteria["total"]["raters"]["j"]["mean"]["value"] == 3.5
    assert criteria["good"]["raters"]["j"]["counts"] == {"true": 250, "false": 250}
    assert len(seen) == 4


def test_a_panel_votes_on_derived_labels(study):
    said = {"a": ("fail", "pass"), "b": ("pass", "fail"), "c": ("pass", "pass")}
    judges = {name: {"function": lambda item, n=name: copies(item[n]), "version": "1"} for name in said}
    spec = spec_of(study, [], judges=judges, panels={"jury": {"judges": [*said]}})
    study.write("items.jsonl", [{"id": "i"} | {name: {"t": t, "f": f} for name, (t, f) in said.items()}])
    judgemeter.run(spec, study.run)
    assert overall(study)["jury", "i"] == "fail"


def test_people_are_not_asked(study):
    judgemeter.label(spec_of(study, CASES), rater="ann", out=study.folder, sheet=True)
    sheet = (study.folder / "ann.csv").read_text("utf-8")
    assert "facts" in sheet
    assert "overall" not in sheet


@pytest.mark.parametrize(
    ("derive", "message"),
    [
        ("tonne", '"tonne" is not a criterion. Did you mean "tone"'),
        ("overall if tone else facts", "cycle: overall uses overall"),
        ("'bad' if tone != facts else tone", 'where tone is pass, facts is fail, the expression gives "bad"'),
        ("tone if facts == 'pass'", "which is not a label"),
        ("'fail' if tone == 'fial' else 'pass'", "can never match"),
        ("{{ tone }}", "not a Jinja expression"),
        ("tone.__class__.__name__", "unsafe"),
        ("'pass'", "uses no criterion"),
    ],
)
def test_a_bad_expression_is_refused_when_the_spec_is_loaded(study, derive, message):
    with pytest.raises(JudgemeterError, match=f"criteria.overall.derive.*{message}"):
        judgemeter.load_spec(spec_of(study, CASES, derive))
