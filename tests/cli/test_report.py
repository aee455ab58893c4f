import json

from tests.analysis.labels import crossed


def write_labels(folder):
    human, judge = crossed([[18, 6], [4, 22]])
    lines = [f"{i},{a},{b},{'xy'[i % 2]}" for i, (a, b) in enumerate(zip(human, judge, strict=True))]
    (folder / "labels.csv").write_text("\n".join(["item_id,ann,judge,topic", *lines]))
    return ["report", "labels.csv", "--human", "ann", "--flag", "fail", "--stratum", "topic"]


def test_json_is_one_document_with_the_public_names(cli, tmp_path):
    document = json.loads(cli(*write_labels(tmp_path), "--json").stdout)
    assert document["format"] == 1
    whole = document["criteria"]["label"]
    for part in (whole, whole["strata"]["x"]):
        assert {"labels", "weights", "raters", "pairs", "calibration"} <= set(part)
        assert not {"ceiling", "consensus", "stability", "position", "corrected"} & set(part)
    assert {"kind", "scored", "total", "outcomes", "counts", "flag_rate"} <= set(whole["raters"]["judge"])
    (pair,) = whole["pairs"]
    assert (pair["a"], pair["b"], pair["agreement"]) == ("ann", "judge", 0.8)
    assert {"value", "low", "high", "n", "basis"} <= set(pair["kappa"])


def test_the_terminal_leads_with_the_finding_and_then_the_card(cli, tmp_path):
    text = cli(*write_labels(tmp_path), "--details").stdout
    assert text.index("Too few labels") < text.index("Judge-human kappa") < text.index("Confusion")
    assert "50 of 50" in text


def test_a_wrong_name_is_one_message_and_exit_code_2(cli, tmp_path):
    done = cli(*write_labels(tmp_path), "--rater", "judg", code=2)
    assert done.stderr.strip() == 'error: The labels have no rater "judg". Did you mean "judge"?'
    assert not done.stdout
