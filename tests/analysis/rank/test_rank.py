import asyncio
import json
import random

import pytest

import judgemeter
from judgemeter import JudgemeterError
from tests.analysis.rank.systems import OPTIONS, answers, of_system, unlabelled


def ranked(*sources, **options):
    (part,) = judgemeter.rank(*sources, **OPTIONS | options).criteria.values()
    return part


def test_a_flattering_judge_does_not_make_an_equal_system_better():
    part = ranked(answers(), by="system", cluster="prompt")
    (pair,) = part.differences
    assert (part.figure, part.evidence, pair.verdict) == ("pass_rate", "corrected", "undecided")
    assert pair.estimate.low < 0 < pair.estimate.high
    assert abs(pair.judges_alone.value) == pytest.approx(0.3 * 0.55, abs=0.04)
    assert [(own.rank, own.labelled) for own in part.systems.values()] == [((1, 2), 300)] * 2
    assert part.message.startswith("Too close to call")


def test_sources_with_equal_ids_are_paired_as_a_cluster_is():
    rows = answers(new_fails=0.1)
    by_column = ranked(rows, by="system", cluster="prompt")
    result = asyncio.run(judgemeter.rank_async(of_system(rows, "old"), of_system(rows, "new"), **OPTIONS))
    (by_source,) = result.criteria.values()
    assert by_column.message.startswith("new is better than old by")
    assert by_source.systems["source 2"].rank == (1, 1)
    assert by_source.differences[0].estimate.low == pytest.approx(by_column.differences[0].estimate.low)
    assert "[1] source 2" in result.to_html()


def test_systems_that_share_ids_in_one_table_are_paired():
    rows = answers(new_fails=0.1)
    shared = [{k: v for k, v in row.items() if k != "prompt"} | {"item_id": row["prompt"]} for row in rows]
    expected = ranked(rows, by="system", cluster="prompt").differences[0].estimate
    assert ranked(shared, by="system").differences[0].estimate.low == pytest.approx(expected.low)


@pytest.mark.parametrize(
    ("sampled", "cause"),
    [
        (None, "--sampled random"),
        ("by_hand", "by hand"),
        ("by_human_label", "people's labels"),
        ("stratified", "weights"),
    ],
)
def test_labels_that_are_no_known_sample_are_refused(sampled, cause):
    with pytest.raises(JudgemeterError, match=cause):
        ranked(answers(), by="system", sampled=sampled)


def test_labels_on_flagged_items_only_are_not_believed_to_be_random():
    with pytest.raises(JudgemeterError, match="not a random sample"):
        ranked(unlabelled(answers(), lambda row: row["judge"] == "pass"), by="system")


def test_a_system_without_labels_gets_no_corrected_figure():
    part = ranked(unlabelled(answers(), lambda row: row["system"] == "new"), by="system")
    assert (part.systems["new"].estimate.value, part.systems["new"].rank) == (None, (1, 2))
    assert (part.differences[0].estimate.value, part.differences[0].verdict) == (None, "undecided")
    assert "no figure for new" in part.message


def test_without_people_the_first_line_warns_of_bias():
    rows = [{k: v for k, v in row.items() if k != "person"} for row in answers()]
    part = ranked(rows, by="system", human=None, label_column="judge")
    assert part.evidence == "judges"
    assert "bias could reverse the order" in part.message


def test_items_without_a_verdict_stay_in_the_figure():
    rows = answers(labelled=1500)
    rows = [row | {"judge": None} if row["person"] == "fail" else row for row in rows]
    for row in rows[600:]:
        row["person"] = None
    long = [
        {"item_id": row["item_id"], "system": row["system"], "rater": rater, "label": row[rater]}
        for row in rows
        for rater in ("judge", "person")
        if rater == "judge" or row[rater]
    ]
    estimate = ranked(long, by="system").systems["old"].estimate
    assert estimate.low < 0.7 < estimate.high < estimate.low + 0.08


def test_a_mean_can_run_downward_and_leaves_out_not_applicable():
    draw, rows = random.Random(2), []
    for n in range(3000):
        score, applies = draw.choice((1, 2, 3)) + n % 2, draw.random() < 0.7
        person = (score if applies else "n/a") if n < 800 else None
        rows.append({"item_id": n, "system": "ab"[n % 2], "judge": score if applies else 5, "person": person})
    scale = {
        "labels": [1, 2, 3, 4, 5, "n/a"],
        "not_applicable": "n/a",
        "ordered": True,
        "high_is_better": False,
    }
    part = ranked(rows, by="system", flag=None, spec={"criteria": {"label": scale}})
    assert {name: own.estimate.value for name, own in part.systems.items()} == pytest.approx(
        {"a": 2, "b": 3}, abs=0.1
    )
    assert part.differences[0].estimate.value < 0
    assert part.message.startswith("a is better than b by ")
    assert "lower is better" in part.message


def test_a_sample_of_whole_prompts_by_the_judges_label_is_weighted_back(tmp_path):
    rows, out = answers(labelled=1500), tmp_path / "sample.jsonl"
    judged = [{k: v for k, v in row.items() if k != "person"} for row in rows]
    items = [{k: v for k, v in row.items() if k != "judge"} for row in judged]
    verdicts = [{"item_id": row["item_id"], "rater": "judge", "label": row["judge"]} for row in rows]
    judgemeter.sample(items, out=out, size=600, cluster="prompt", by_label=verdicts)
    drawn = [json.loads(line) for line in out.read_text().splitlines()]
    assert len(drawn) == 2 * len({row["prompt"] for row in drawn}) == 600
    assert sum(row["sample_weight"] for row in drawn) == pytest.approx(3000)
    truth = {row["item_id"]: row["person"] for row in rows}
    labels = [row | {"rater": "person", "label": truth[row["item_id"]]} for row in drawn]
    part = ranked(verdicts, labels, items=items, by="system", cluster="prompt", sampled=None)
    assert all(own.estimate.low < 0.7 < own.estimate.high for own in part.systems.values())


def votes(pairs):
    return [
        {"item_id": n, "left": a, "right": b, "person": vote, "judge": "A"}
        for n, (a, b, vote) in enumerate(pairs * 20)
    ]


VERSUS = {"versus": {"left": "A", "right": "B"}, "flag": None}


def test_a_strength_is_the_log_odds_with_a_tie_as_half():
    part = ranked(votes([("x", "y", "A"), ("y", "x", "B"), ("x", "y", "tie"), ("y", "x", "tie")]), **VERSUS)
    assert (part.figure, part.differences[0].a) == ("strength", "x")
    assert part.differences[0].estimate.value == pytest.approx(1.0986, abs=1e-4)


def test_votes_that_do_not_connect_are_refused():
    with pytest.raises(JudgemeterError, match="no match sets a or b against c or d"):
        ranked(votes([("a", "b", "A"), ("a", "b", "B"), ("c", "d", "A"), ("c", "d", "B")]), **VERSUS)


def test_a_system_that_never_lost_is_named():
    result = judgemeter.rank(votes([("a", "b", "A"), ("b", "c", "A"), ("b", "c", "B")]), **OPTIONS | VERSUS)
    assert any("strength of a" in w.message and "never lost" in w.message for w in result.warnings)


def test_the_report_combines_judges_and_shows_corrected_strata():
    result = judgemeter.report(answers(), stratum="system", resamples=200, **OPTIONS)
    (part,) = result.criteria.values()
    assert part.combined.estimate.low < 0.3 < part.combined.estimate.high
    assert 800 < part.combined.worth_labels < 3000
    assert f"{part.strata['new'].corrected['judge'].rate.value:.1%}" in result.to_html()


def test_a_judge_on_a_longer_scale_helps_and_shows_no_figure_of_its_own():
    draw = random.Random(3)
    rows = [
        {"item_id": n, "system": "ab"[n % 2], "judge": level, "person": 1 + level // 21 if n < 200 else None}
        for n, level in enumerate(draw.randrange(80) + 20 * (n % 2) for n in range(2000))
    ]
    columns = ["judge=judge:label", "person=person:label"]
    (pair,) = ranked(rows, by="system", flag=None, column=columns).differences
    assert pair.estimate.low < 20 / 21 < pair.estimate.high < pair.estimate.low + 0.5
    assert pair.judges_alone.value is None


def test_strata_that_do_not_explain_the_choice_of_labels_are_refused():
    rows = [row | {"topic": "ab"[row["prompt"] % 2], "seen": row["judge"]} for row in answers(labelled=1500)]
    rows = unlabelled(rows, lambda row: row["judge"] == "pass" and row["prompt"] >= 150)
    options = {
        "by": "system",
        "sampled": "stratified",
        "column": ["judge=judge:label", "person=person:label"],
    }
    with pytest.raises(JudgemeterError, match="not a random sample"):
        ranked(rows, stratum="topic", **options)
    own = ranked(rows, stratum="seen", **options).systems["old"]
    assert own.estimate.low < 0.7 < own.estimate.high


def test_a_handful_of_labels_is_not_called_a_close_result():
    message = ranked(answers(prompts=100, labelled=3), by="system").message
    assert message.startswith("Too few labels to say")
    assert "at least 20 items of each" in message


def test_a_direction_that_cannot_apply_is_named():
    result = judgemeter.rank(answers(prompts=50), by="system", lower_is_better=True, **OPTIONS)
    assert "direction_unused" in [notice.code for notice in result.warnings]


def test_warnings_leave_out_the_criteria_that_were_not_chosen():
    rows = [
        {"item_id": n, "rater": "judge", "criterion": name, "label": 1 + n % 5}
        for n in range(20)
        for name in ("tone", "facts")
    ]
    said = " ".join(notice.message for notice in judgemeter.rank(rows, criterion="tone").warnings)
    assert "tone:" in said
    assert "facts:" not in said


def test_people_s_words_are_not_ignored_beside_a_judge_s_scores():
    rows = [
        {"item_id": n, "system": "ab"[n % 2], "person": "xy"[n % 3 > 0], "judge": n / 41} for n in range(40)
    ]
    options = {"by": "system", "human": "person", "score": "judge", "sampled": "random"}
    with pytest.raises(JudgemeterError, match="--flag LABEL"):
        judgemeter.rank(rows, **options)
    (part,) = judgemeter.rank(rows, flag="x", **options).criteria.values()
    assert part.evidence == "people"
