"""Made-up files in shapes that public projects use. Two raters agree on 32 of 40, so kappa is 0.6."""

import csv

import pytest

from judgemeter.errors import SeveralReadings
from tests.tables.labels.test_shapes import IDS, TEXT, A, B, kappas, read
from tests.tables.saved import as_csv, save

WORKERS = ["ann"] * 40 + ["bob"] * 40
ANSWERS = [f"Answer {i}" for i in IDS]
QUESTIONS = [i // 2 for i in IDS]
SYSTEMS = ["ours", "theirs"] * 20


def test_an_id_in_parts_is_found_where_only_one_fits():
    table = {"doc": QUESTIONS * 2, "system": SYSTEMS * 2, "worker_id": WORKERS, "is_factual": A + B}
    report = read(table)
    assert (kappas(report), report.sources[0].id) == ({"is_factual": [0.6]}, ("doc", "system"))


def test_several_answers_to_one_question_are_several_items():
    report = read({"id": QUESTIONS, "answer": ANSWERS, "ann": A, "bob": B})
    assert (kappas(report), report.sources[0].id) == ({"label": [0.6]}, ("id", "answer"))


def test_a_judges_own_reply_is_no_part_of_the_id():
    replies = [f"Reply {i}" for i in range(80)]
    with pytest.raises(SeveralReadings, match="model names the rater"):
        read({"id": IDS * 2, "model": WORKERS, "response": replies, "label": A + B})


def test_a_column_that_describes_the_item_is_no_criterion():
    table = {"response_id": ANSWERS * 2, "disease": SYSTEMS * 2, "reviewer": WORKERS, "urgency": A + B}
    assert kappas(read(table)) == {"urgency": [0.6]}


def test_numbered_runs_are_trials():
    table = {"response_id": ANSWERS * 4, "judge_name": WORKERS * 2, "run_index": [1] * 80 + [2] * 80}
    report = read(table | {"tone": (A + B) * 2})
    assert (report.criteria["tone"].items, report.sources[0].left_out) == (40, ())


def test_a_file_for_each_annotator(tmp_path):
    first = {"text": ANSWERS, "annotator_id": ["Ann", "ann"] * 20, "power": A, "thrift": A}
    second = {"text": ANSWERS[::-1], "annotator_id": ["bob"] * 40, "power": B[::-1], "thrift": A[::-1]}
    files = [
        save(tmp_path, name, as_csv([list(table), *zip(*table.values(), strict=True)]))
        for name, table in (("ann.csv", first), ("labels_bob.csv", second))
    ]
    assert kappas(read(*files)) == {"power": [0.6], "thrift": [1.0]}


@pytest.mark.parametrize("raters", [("mine", "theirs"), ("label", "prediction")])
def test_a_constant_annotator_beside_two_raters(raters):
    assert kappas(read({"id": IDS, "annotator": ["sam"] * 40, raters[0]: A, raters[1]: B})) == {
        "label": [0.6]
    }


def test_a_column_of_metrics_names_the_criteria():
    table = {"id": IDS * 4, "annotator": WORKERS * 2, "metric": ["tone"] * 80 + ["facts"] * 80}
    assert kappas(read(table | {"value": A + B + A + A})) == {"tone": [0.6], "facts": [1.0]}


def test_what_a_criterion_is_about_is_no_rater():
    headers = ["answer_relevance", "answer_correctness", "context_relevance"]
    assert list(read({"id": IDS} | dict.fromkeys(headers, A)).criteria) == headers


def test_the_ends_of_a_scale_in_a_header_name_no_rater():
    marks = [i % 2 for i in IDS]
    report = read({"id": IDS, "correct_0_1": marks, "grounded_0_1": marks, "fluency_1_5": marks})
    assert list(report.criteria) == ["correct_0_1", "grounded_0_1", "fluency_1_5"]


def test_a_rubrics_own_word_among_common_ones():
    headers = ["fluency", "relevance", "coherence", "spice"]
    assert list(read({"id": IDS} | dict.fromkeys(headers, A)).criteria) == headers


def test_a_grid_may_have_gaps():
    table = {"id": IDS, "tone_human": A, "tone_judge": B, "facts_human": A, "facts_gpt": A}
    assert kappas(read(table)) == {"tone": [0.6], "facts": [1.0]}


def test_a_grid_that_is_mostly_gaps_is_asked_about():
    headers = ["tone_human", "tone_gpt", "facts_gpt", "facts_claude", "style_claude", "style_llama"]
    with pytest.raises(SeveralReadings, match="which words"):
        read({"id": IDS} | dict.fromkeys([*headers, "depth_llama", "depth_qwen"], A))


@pytest.mark.parametrize(("name", "raters"), [("acceptable", 3), ("judge", 4)])
def test_the_majoritys_label_is_no_rater(name, raters):
    table = {"id": IDS, "annotator1": A, "annotator2": A[::-1], "annotator3": B, name: B}
    assert len(read(table).sources[0].raters) == raters


def test_answers_listed_under_each_sentence():
    def sentence(i):
        answers = [{"worker_id": 7, "response": A[i]}, {"worker_id": 9, "response": B[i]}]
        return {"sentence": ANSWERS[i], "responses": answers}

    rows = [{"id": i, "article": TEXT[i], "sentences": [sentence(i), sentence(i + 1)]} for i in IDS[::2]]
    report = read(rows)
    assert (kappas(report), report.criteria["label"].items) == ({"label": [0.6]}, 40)


def test_a_crowd_task_with_several_items():
    labels = A + B
    batch = {"HITId": IDS[:20] * 2, "WorkerId": WORKERS[::2], "Answer.overall": A[:20] * 2}
    batch |= {f"Input.text{n + 1}": ANSWERS[n::2] * 2 for n in (0, 1)}
    report = read(batch | {f"Answer.tone{n + 1}": labels[n::2] for n in (0, 1)})
    assert kappas(report) == {"overall": [1.0], "tone": [0.6]}
    assert report.criteria["overall"].pairs[0].kappa.n == 20


def test_one_column_for_each_choice_and_rows_shorter_than_the_header(tmp_path):
    filler = [f"Input.{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    rows = [["HITId", "WorkerId", *filler, "Answer.tone.pass", "Answer.tone.fail", "Approve", "Reject"]]
    for item, worker, label in zip(IDS * 2, WORKERS, A + B, strict=True):
        rows.append([item, worker, "a; b", *["x"] * 25, label == "pass", label == "fail"])
    with (tmp_path / "batch.csv").open("w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    assert kappas(read(tmp_path / "batch.csv")) == {"label": [0.6]}


def test_toloka_without_task_ids():
    batch = {"INPUT:text": ANSWERS * 2, "OUTPUT:tone": A + B, "GOLDEN:tone": A * 2}
    assert kappas(read(batch | {"ASSIGNMENT:worker_id": WORKERS})) == {"label": [0.6]}


def test_appen_without_its_test_answers():
    batch = {"_unit_id": IDS * 2, "_worker_id": WORKERS, "_tainted": [False] * 80, "_trust": [1, 0] * 40}
    assert kappas(read(batch | {"tone": A + B, "tone_gold": A * 2})) == {"tone": [0.6]}


def test_phoenix_evaluations_beside_spans():
    spans = {"context.span_id": IDS, "eval.tone.label": ["NOT_PARSABLE", *B[1:]], "eval.facts.label": A}
    report = read(spans, {"id": IDS, "ann:tone": A, "ann:facts": A})
    assert report.sources[0].tool == "Phoenix"
    assert {name: c.pairs[0].kappa.n for name, c in report.criteria.items()} == {"tone": 39, "facts": 40}


def test_rejected_work_is_left_out_under_respelled_headers():
    batch = {"HIT Id": IDS * 3, "Worker Id": WORKERS + ["cy"] * 40, "ANSWER.VERDICT": A + B + B}
    report = read(batch | {"Assignment Status": ["Approved"] * 80 + ["Rejected"] * 40})
    assert kappas(report) == {"label": [0.6]}


def test_a_row_of_totals_under_ragas_results():
    table = {"user_input": [*TEXT, "Total"], "response": [*ANSWERS, ""], "exact_match": [0, 1] * 20 + [20]}
    assert read(table).criteria["exact_match"].items == 40


def test_a_category_on_which_raters_differ_is_a_criterion():
    table = {"id": IDS * 2, "annotator": WORKERS, "topic": SYSTEMS * 2, "category": A + B}
    assert kappas(read(table | {"remarks": ["checked", "", ""] * 26 + ["?", ""]})) == {"category": [0.6]}
    others = {"urgent": A + A[::-1], "tool_type": ["web"] * 40 + ["app"] * 40}
    report = read(table | others)
    assert (set(report.criteria), report.sources[0].left_out) == (
        {"category", "urgent"},
        ("topic", "tool_type"),
    )


def test_categories_that_are_named_after_raters_are_labels():
    table = {"id": IDS, "human_category": A, "gpt_category": B}
    assert kappas(read(table)) == {"label": [0.6]}
    with pytest.raises(SeveralReadings, match="human_category, gpt_category; or channel"):
        read(table | {"channel": SYSTEMS})
    with pytest.raises(SeveralReadings, match="--label-column category"):
        read({"id": IDS, "category": A, "channel": SYSTEMS})
    assert kappas(read({"id": IDS, "category": SYSTEMS, "ann": A, "bob": B})) == {"label": [0.6]}
