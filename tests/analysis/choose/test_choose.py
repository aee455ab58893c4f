import tomllib

import anyio
import pytest

import judgemeter
from judgemeter import JudgemeterError
from judgemeter.sim.config import SimConfig, SimJudge
from judgemeter.sim.server import serve
from tests.analysis.labels import rows

SIZE = 400
TRUTH = ["pass", "fail"] * (SIZE // 2)
OTHER = {"pass": "fail", "fail": "pass"}
PEOPLE = rows("human", TRUTH)


def judge(name, wrong=(), skipped=(), blank=None, **columns):
    """With balanced labels and errors, kappa is 1 less twice the share of errors."""
    labels = [blank if i in skipped else OTHER[x] if i in wrong else x for i, x in enumerate(TRUTH)]
    return rows(name, labels, **columns)


def choice(*tables, **options):
    (found,) = judgemeter.choose([row for table in tables for row in table], **options).criteria.values()
    return found


def test_the_best_buy_must_be_shown_to_be_within_the_margin():
    judges = [
        judge("dear", range(20), cost=0.01),
        judge("twin", range(20), cost=0.02),
        judge("lucky", range(100, 124), cost=0.001),
        judge("coin", range(200), cost=0.0),
    ]
    found = choice(PEOPLE, *judges)
    assert [one.kappa.value for one in found.judges.values()] == pytest.approx([0.9, 0.9, 0.88, 0])
    assert [one.tied_with_best for one in found.judges.values()] == [True, True, True, False]
    assert (found.best_buy.judge, found.cheapest_tied.judge) == ("dear", "lucky")
    assert found.cheapest_tied.more_needed > SIZE
    assert found.message.startswith("Use dear: it agrees with people best, and costs $10.00 for 1,000 items.")
    assert choice(PEOPLE, *judges, margin=0.2).best_buy.judge == "lucky"
    assert choice(PEOPLE, *judges, margin=1).best_buy.judge == "lucky"


@pytest.mark.parametrize("blank", ["", None], ids=["empty cell", "no row"])
def test_a_judge_gains_nothing_by_skipping_items(blank):
    found = choice(PEOPLE, judge("picky", skipped=range(80), blank=blank), judge("steady", range(40)))
    assert found.best.judge == "steady"
    assert (found.judges["picky"].kappa.value, found.judges["picky"].scored_share) == pytest.approx(
        (0.6, 0.8)
    )
    assert (found.best_buy, found.cheapest_tied) == (None, None)


def test_nothing_is_recommended_among_useless_judges():
    found = choice(PEOPLE, judge("coin", range(200), cost=0), judge("down", (), range(300), "", cost=0))
    assert [one.ruled_out for one in found.judges.values()] == ["chance", "mostly_fails"]
    assert (found.best_buy, found.cheapest_tied) == (None, None)
    assert found.message.startswith("Use none of these judges yet")


def test_the_best_of_poor_judges_is_called_weak():
    assert "only weakly (kappa 0.30)" in choice(PEOPLE, judge("poor", range(140), cost=1)).message


def test_a_handful_of_labels_recommends_nothing():
    found = choice(PEOPLE[:4], judge("a", [0], cost=1), judge("b", cost=2))
    assert found.best_buy is None
    assert "Label more items with `judgemeter sample`" in found.message


def test_weights_decide_who_is_best():
    judges = [judge("a", range(20)), judge("b", range(100, 140))]
    weighted = rows("human", TRUTH, fields={"sample_weight": [10] * 100 + [1] * 300})
    assert [choice(people, *judges).best.judge for people in (PEOPLE, weighted)] == ["a", "b"]


def test_items_in_one_prompt_are_left_out_for_every_judge():
    taught = judge("taught", skipped=range(40), blank="")
    taught = [row | {"outcome": "ok" if row["label"] else "in_prompt"} for row in taught]
    found = choice(PEOPLE, taught, judge("plain", range(36, 76)))
    assert [(one.kappa.value, one.kappa.n) for one in found.judges.values()] == [
        (1, 360),
        (pytest.approx(0.8), 360),
    ]


def test_scores_take_part_through_their_threshold():
    scorer = [row | {"label": 0.9 if row["label"] == "pass" else 0.2} for row in judge("scorer", range(20))]
    criterion = {"labels": ["pass", "fail"], "flag": ["fail"], "range": [0, 1]}
    spec = {"criteria": {"label": criterion | {"threshold": 0.5}}}
    assert choice(PEOPLE, scorer, spec=spec).best.kappa.value == pytest.approx(0.9)
    with pytest.raises(JudgemeterError, match="no threshold turns the scores of scorer"):
        choice(PEOPLE, scorer, spec={"criteria": {"label": criterion}})


def ladder():
    """The small judge is sure and right on 300 items. The large one is sure and right on 60 of the rest."""
    small = judge("small", range(300, 400), cost=0.001, fields={"confidence": [0.95] * 300 + [0.6] * 100})
    large = judge("large", range(360, 400), cost=0.01, fields={"confidence": [0.8] * 360 + [0.5] * 40})
    return small, large


def test_a_cascade_says_what_it_labels_and_saves():
    found = choice(PEOPLE, *ladder(), cascade="small, large", sampled="random").cascade
    assert [(s.judge, s.min_confidence, s.share) for s in found.steps] == [
        ("small", 0.95, 0.75),
        ("large", 0.8, 0.15),
    ]
    figures = (found.labelled_share, found.cost_per_1000_items, found.saved_per_1000_items)
    assert figures == pytest.approx((0.9, 1 + 0.25 * 10, 6.5))
    panel = {"judges": ["small", "large"], "min_confidence": [0.95, 0.8]}
    assert tomllib.loads(found.toml) == {"panels": {"ladder": panel}}


def test_too_few_labels_give_no_steps_and_a_remedy():
    found = choice(PEOPLE[:12], *ladder(), cascade=["small", "large"], sampled="random").cascade
    assert (found.steps, found.toml) == ((), None)
    assert 12 + found.more_needed >= 22
    assert f"About {found.more_needed} more labels might" in found.reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cascade": "smal,large"}, 'no judge "smal". Did you mean "small"'),
        ({"cascade": "plain,large"}, 'none from plain. Set confidence = "logprobs"'),
        ({"cascade": "small,small"}, "each judge once"),
        ({"sampled": None}, "add --sampled random"),
        ({"sampled": "by_hand"}, "picked by hand. Draw some"),
        ({"sampled": "stratified"}, "without weights. Name the column"),
        ({"max_error": 10}, "--max-error cannot be 10"),
        ({"margin": -1}, "--margin cannot be -1"),
    ],
)
def test_refusals_give_the_remedy(options, message):
    with pytest.raises(JudgemeterError, match=message):
        choice(PEOPLE, *ladder(), judge("plain"), **{"cascade": "small,large", "sampled": "random"} | options)


def test_without_people_there_is_no_choice():
    with pytest.raises(JudgemeterError, match="no labels from people"):
        choice(*ladder())


def test_a_cost_that_is_no_number_names_its_row():
    with pytest.raises(JudgemeterError, match='row 401: cost cannot be "cheap"'):
        choice(PEOPLE, judge("a", cost="cheap"))


def test_the_page_shows_whole_names_as_text():
    name = "<b>a-rather-long-model-name/with_a_prompt"
    result = anyio.run(
        judgemeter.choose_async, PEOPLE + judge(name, cost=1) + judge("b", range(40), cost=0.1)
    )
    assert f">{name.replace('<', '&lt;').replace('>', '&gt;')}</text>" in result.to_html()


def test_a_run_its_exports_and_bench_agree_on_costs_and_shun_a_coin_flip(tmp_path):
    items = [{"item_id": f"i{i}", "text": f"{i} [truth {x}]"} for i, x in enumerate(TRUTH[:40])]
    people = tmp_path / "people.csv"
    people.write_text("item_id,label\n" + "".join(f"i{i},{x}\n" for i, x in enumerate(TRUTH[:40])))
    with serve(SimConfig(judges={"coin": SimJudge(0.5)}, latency=0)) as simulator:
        spec = {
            "rubric": {"prompt": "{{ text }}", "trials": 2},
            "criteria": {"verdict": {"labels": ["pass", "fail"]}},
            "humans": {"path": str(people)},
            "providers": {"sim": {"base_url": simulator.base_url}},
            "judges": {
                name: {"provider": "sim", "model": name, "price": {"input": price, "output": price}}
                for name, price in (("coin", 0.1), ("good", 5))
            },
        }
        run = judgemeter.run(spec, tmp_path / "run", items=items)
        bench = judgemeter.bench(spec, items=items)
    found = [bench.advice["verdict"], judgemeter.choose(tmp_path / "run").criteria["verdict"]]
    for name in ("export.csv", "export.jsonl", "export.parquet"):
        judgemeter.export(tmp_path / "run", tmp_path / name)
        found.append(judgemeter.choose(tmp_path / name).criteria["verdict"])
    for one in found:
        assert sum(j.cost_per_1000_items for j in one.judges.values()) == pytest.approx(run.cost * 1000 / 40)
        assert (one.best_buy.judge, one.cheapest_tied.judge) == ("good", "good")
    assert bench.judges["coin"].frontier


def test_llmbar_is_led_by_gpt_4(shared_data):
    (found,) = judgemeter.choose(shared_data / "llmbar" / "labels.csv.gz").criteria.values()
    assert len(found.judges) == 46
    assert {name.partition("/")[0] for name, one in found.judges.items() if one.tied_with_best} == {"GPT-4"}


def test_the_pasted_cascade_runs_as_forecast_and_then_competes(tmp_path):
    items = [{"item_id": f"i{i}", "text": f"{i} [truth {x}]"} for i, x in enumerate(TRUTH[:160])]
    people = tmp_path / "people.csv"
    people.write_text("item_id,label\n" + "".join(f"i{i},{x}\n" for i, x in enumerate(TRUTH[:100])))
    priced = {"provider": "sim", "confidence": "stated"}
    with serve(SimConfig(judges={"small": SimJudge(0.8)}, latency=0)) as simulator:
        spec = {
            "rubric": {"prompt": "{{ text }}"},
            "criteria": {"verdict": {"labels": ["pass", "fail"]}},
            "humans": {"path": str(people), "sampled": "random"},
            "providers": {"sim": {"base_url": simulator.base_url}},
            "judges": {
                name: priced | {"model": name, "price": {"input": price, "output": price}}
                for name, price in (("small", 0.1), ("large", 5))
            },
        }
        judgemeter.run(spec, tmp_path / "all", items=items)
        forecast = judgemeter.choose(tmp_path / "all", cascade="small,large").criteria["verdict"].cascade
        judgemeter.run(spec | tomllib.loads(forecast.toml), tmp_path / "ladder", items=items)
    result = judgemeter.choose(tmp_path / "ladder", cascade="small,large")
    judges = result.criteria["verdict"].judges
    assert judges["ladder"].scored_share == pytest.approx(forecast.labelled_share)
    assert judges["ladder"].cost_per_1000_items == pytest.approx(forecast.cost_per_1000_items, rel=0.02)
    assert [name for name, one in judges.items() if one.hard_items_only] == ["large"]
    assert "large (hard items only)" in result.to_html()
    assert result.criteria["verdict"].cascade.toml.startswith("[panels.ladder2]")
