import json

import pytest

import judgemeter
from tests.analysis.choose.test_choose import PEOPLE, TRUTH, choice, judge
from tests.analysis.labels import rows, warnings

SPLIT = rows("human", TRUTH, fields={"sample_part": ["development"] * 200 + ["held_out"] * 200})


def taught(wrong, shown, **columns):
    found = judge("taught", wrong, shown, "", **columns)
    return [row | {"outcome": "ok" if row["label"] else "in_prompt"} for row in found]


def test_held_out_items_have_no_say_in_the_choice():
    found = choice(SPLIT, judge("a", range(10, 20)), judge("b", range(200, 260)))
    assert (found.best.judge, found.best.kappa.n) == ("b", 200)


def test_a_judge_does_not_look_perfect_because_its_errors_became_examples():
    plain = judge("plain", [*range(40), *range(200, 240)], cost=0.001)
    result = judgemeter.choose(SPLIT + plain + taught(range(300, 310), range(40), cost=0.01))
    (found,) = result.criteria.values()
    assert [one.kappa.value for one in found.judges.values()] == pytest.approx([0.9, 0.6])
    assert (found.best_buy.judge, found.cheapest_tied.judge) == ("taught", "taught")
    assert "200 held-out items alone" in warnings(result)["held_out_used"]


def test_without_held_out_items_such_examples_allow_no_recommendation():
    sure = {"cost": 1, "confidence": 0.9}
    tables = PEOPLE, judge("plain", range(80), **sure), taught((), range(80), **sure)
    found = choice(*tables, cascade="plain,taught", sampled="random")
    assert (found.best, found.best_buy, found.cheapest_tied, found.cascade.steps) == (None, None, None, ())
    assert "errors of plain" in found.message
    assert [one.kappa.value for one in found.judges.values()] == [None, None]
    assert "--held-out" in found.cascade.reason


def test_one_set_of_thresholds_keeps_the_promise_on_every_criterion():
    table = []
    for criterion, wrong in (("easy", ()), ("hard", range(300, 400))):
        sure = {"confidence": [0.9] * 300 + [0.6] * 100}
        own = PEOPLE + judge("small", wrong, fields=sure) + judge("large", confidence=0.8)
        table += [row | {"criterion": criterion, "cost": 0.001 * (row["rater"] != "human")} for row in own]
    options = {"cascade": "small,large", "sampled": "random"}
    easy, hard = (one.cascade for one in judgemeter.choose(table, **options).criteria.values())
    assert easy.toml == hard.toml
    assert [(step.min_confidence, step.share) for step in easy.steps] == [(0.9, 0.75), (0.8, 0.25)]
    assert easy.cost_per_1000_items == pytest.approx(2 + 0.25 * 2)
    alone = judgemeter.choose(table, criterion="easy", **options)
    assert alone.criteria["easy"].cascade.steps[0].min_confidence == 0.6
    assert "also decide hard" in warnings(alone)["criteria_unpromised"]


def test_a_panel_without_a_cost_says_what_it_needs():
    jury = judge("jury", rater_role="panel")
    result = judgemeter.choose(PEOPLE + judge("a", range(8), cost=1) + jury)
    assert "Add --spec" in warnings(result)["panel_cost_unknown"]


def test_a_label_file_with_its_spec_leaves_out_the_items_in_a_prompt(tmp_path):
    items = [{"item_id": f"i{i}", "text": f"The reply with the number {i}, in full."} for i in range(400)]
    examples = tmp_path / "examples.jsonl"
    examples.write_text("".join(json.dumps(items[i] | {"label": TRUTH[i]}) + "\n" for i in (0, 1)))
    model = {"provider": "openai", "model": "any"}
    spec = {
        "rubric": {"prompt": "{{ text }}"},
        "criteria": {"verdict": {"labels": ["pass", "fail"]}},
        "judges": {
            "plain": model,
            "taught": model | {"rubric": {"examples": str(examples)}},
            "pasted": model | {"rubric": {"system": f"This one passes: {items[2]['text']}"}},
        },
        "panels": {"jury": {"judges": ["plain", "taught", "pasted"]}},
    }
    table = PEOPLE + judge("plain") + judge("taught") + judge("pasted")
    found = judgemeter.report(table, spec=spec, items=items, resamples=200).criteria["verdict"].calibration
    sizes = {name: one.kappa.n for name, one in found.items()}
    assert sizes == {"plain": 400, "taught": 398, "pasted": 399, "jury": 397}
    older_export = PEOPLE + judge("taught", model_served="any")
    assert "in_prompt" not in warnings(judgemeter.report(older_export, spec=spec, items=items, resamples=200))
    examples.unlink()
    assert "examples_unchecked" in warnings(judgemeter.report(table, spec=spec, items=items, resamples=200))
