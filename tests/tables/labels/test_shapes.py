"""Shapes of label files. In each, two raters agree on 32 of 40 balanced labels, so kappa is 0.6."""

import pytest

import judgemeter
from judgemeter.errors import InputError, SeveralReadings

A = ["pass", "fail"] * 20
B = [*A[1:9], *A[8:]]
IDS = list(range(40))
TEXT = [f"Question {i // 2}" for i in IDS]


def read(*tables, **options):
    return judgemeter.report(*tables, brief=True, resamples=200, **options)


def kappas(report):
    criteria = report.to_dict()["criteria"]
    return {
        name: [round(p["kappa"]["value"], 3) for p in c.get("pairs") or ()] for name, c in criteria.items()
    }


def pasted(reading):
    options = {}
    for flag, value in zip(reading.options[::2], reading.options[1::2], strict=True):
        options.setdefault(flag[2:].replace("-", "_"), []).append(value)
    return {k: v[0] if k in ("rater_column", "criterion_column") else v for k, v in options.items()}


@pytest.mark.parametrize("form", ["{c}_{r}", "{r}.{c}", "{c} ({r})", "{r}_{c}_score", "{c}-{r}"])
@pytest.mark.parametrize("raters", [("human", "judge"), ("ann", "gpt_4o"), ("1", "2")])
def test_a_grid_of_headers(form, raters):
    cells = zip([(c, r) for c in ("tone", "facts") for r in raters], (A, B, A, A), strict=True)
    report = read({"id": IDS} | {form.format(c=c, r=r): labels for (c, r), labels in cells})
    assert kappas(report) == {"tone": [0.6], "facts": [1.0]}
    assert report.sources[0].raters == raters


def test_versions_of_judges_stay_raters():
    headers = ("gpt_v1", "gpt_v2", "claude_v1", "claude_v2")
    assert read({"id": IDS} | dict.fromkeys(headers, A)).sources[0].raters == headers


def test_words_for_criteria_are_criteria():
    assert kappas(read({"id": IDS, "correct": A, "concise": A})) == {"correct": [], "concise": []}


@pytest.mark.parametrize("name", ["retries", "judge_tokens", "success", "is_long", "confidence_judge"])
def test_what_is_not_a_rater(name):
    a, b = ([int(label == "pass") for label in labels] for labels in (A, B))
    report = read({"id": IDS, "person": a, "judge": b, name: a, "shard": [1] * 40})
    assert (kappas(report), report.sources[0].left_out) == ({"label": [0.6]}, (name, "shard"))


@pytest.mark.parametrize("cell", ["#DIV/0!", "[1, 2]", "2.3333333333333335", "?", "unsure"])
def test_a_persons_odd_cell_is_named(cell):
    scores = [str(i % 5) for i in IDS]
    with pytest.raises(InputError, match=r"row 40: .* is not a label"):
        read({"id": IDS, "person": [*scores[:-1], cell], "judge": scores}, human="person")


def test_a_stray_stop():
    assert kappas(read({"id": IDS, "a": A, "b": [B[0] + ".", *B[1:]]})) == {"label": [0.6]}


def test_files_without_ids_are_joined_on_shared_columns():
    first = {"question": TEXT, "answer": ["Yes.", "No."] * 20, "ann": A}
    second = {"question": TEXT[::-1], "answer": ["No.", "Yes."] * 20, "bob": B[::-1]}
    assert kappas(read(first, second, column=["ann", "bob"])) == {"label": [0.6]}


@pytest.mark.parametrize(
    "tables",
    [
        [{"ann": A}, {"bob": B}],
        [
            {
                "prompt": TEXT * 2,
                "model": ["x", "y"] * 40,
                "side": ["l", "r"] * 20 + ["r", "l"] * 20,
                "rater": ["a"] * 40 + ["b"] * 40,
                "label": A + B,
            }
        ],
        [{"id": IDS * 2, "who": ["a"] * 40 + ["b"] * 40, "label": A + B}],
        [{"id": IDS, "ann_x1y": A, "bob": B, "correct": A}],
    ],
)
def test_every_offered_reading_can_be_pasted(tables):
    with pytest.raises(SeveralReadings) as raised:
        read(*tables)
    assert {"label": [0.6]} in [kappas(read(*tables, **pasted(r))) for r in raised.value.readings]


def test_a_crowd_batch_without_its_rejected_work():
    batch = {"HITId": IDS * 3, "WorkerId": [w for w in "abc" for _ in IDS], "Answer.verdict": A + B + B}
    report = read(batch | {"AssignmentStatus": ["Approved"] * 80 + ["Rejected"] * 40})
    assert (kappas(report), report.sources[0].rows_left_out) == ({"label": [0.6]}, 40)
    assert "items by HITId; raters a and b" in report.to_html()
