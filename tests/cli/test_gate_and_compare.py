import json
from xml.etree import ElementTree

import pytest

HOSTILE = "a|b <img src=x> [c](http://d) @team \x1b[2J"
ESTIMATE = {"value", "low", "high", "n", "basis"}


def write(folder, least, judge="judge"):
    """A recall of 45 in 50, whose Wilson interval is 0.786 to 0.957."""
    pairs = ["fail,fail"] * 45 + ["fail,pass"] * 5 + ["pass,pass"] * 50
    lines = [f"item_id,ann,{judge}", *(f"{i},{pair}" for i, pair in enumerate(pairs))]
    (folder / "labels.csv").write_text("\n".join(lines))
    criteria = '[criteria.verdict]\nlabels = ["pass", "fail"]\n'
    (folder / "spec.toml").write_text(
        f'{criteria}[[gates]]\nmetric = "recall"\nlabel = "fail"\nmin = {least}'
    )
    return ["gate", "spec.toml", "labels.csv", "--human", "ann"]


@pytest.mark.parametrize(
    ("least", "verdict", "code", "tag"),
    [(0.75, "pass", 0, None), (0.97, "fail", 1, "failure"), (0.85, "undecided", 3, "error")],
)
def test_the_verdict_is_the_exit_code_and_stands_in_json_and_junit(cli, tmp_path, least, verdict, code, tag):
    document = json.loads(cli(*write(tmp_path, least), "--json", "--junit", "gate.xml", code=code).stdout)
    assert (document["format"], document["verdict"]) == (1, verdict)
    (check,) = document["gates"]
    named = {"metric": "recall", "judge": "judge", "criterion": "verdict", "label": "fail", "min": least}
    assert (named | {"max": None, "verdict": verdict}).items() <= check.items()
    assert check["reason"] and set(check["estimate"]) >= ESTIMATE
    (case,) = ElementTree.parse(tmp_path / "gate.xml").iter("testcase")
    assert [child.tag for child in case if child.tag != "system-out"] == ([tag] if tag else [])


def test_a_raters_name_stays_text_in_every_format(cli, tmp_path):
    done = cli(*write(tmp_path, 0.97, HOSTILE), "--junit", "gate.xml", "--markdown", "gate.md", code=1)
    assert done.stdout.startswith("FAIL") and "\x1b" not in done.stdout
    assert "Read labels.csv" in done.stdout
    assert "<img src=x>" in next(ElementTree.parse(tmp_path / "gate.xml").iter("testcase")).get("name")
    text = (tmp_path / "gate.md").read_text(encoding="utf-8")
    assert r"a\|b \<img src=x\> \[c\]" in text
    assert "@team" not in text and "http://" not in text


def test_a_label_file_cannot_be_pinned(cli, tmp_path):
    assert "Give the run directory" in cli(*write(tmp_path, 0.75), "--record", "r.json", code=2).stderr


def test_compare_prints_the_public_names(cli, tmp_path):
    write(tmp_path, 0)
    raters = ["--old-rater", "ann", "--new-rater", "judge"]
    document = json.loads(
        cli("compare", "labels.csv", "labels.csv", *raters, "--flag", "fail", "--json").stdout
    )
    (found,) = document["comparisons"]
    assert set(document) == {"format", "sources", "warnings", "comparisons"}
    named = {"criterion": "label", "old": "ann", "new": "judge", "n": 100, "changed": 5, "strata": {}}
    assert (named | {"verdict": "undecided"}).items() <= found.items()
    assert all(set(found[name]) >= ESTIMATE for name in ("kappa", "within", "shift"))
