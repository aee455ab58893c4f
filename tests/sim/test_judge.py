from collections import Counter

import orjson
import pytest

from judgemeter.errors import InputError
from judgemeter.sim.config import SimConfig, SimJudge
from judgemeter.sim.judge import Model, Question

WORDS, NUMBERS = {"enum": ["good", "fair", "bad"]}, {"enum": [1, 2, 3, 4, 5]}
ITEMS = 4000


def verdicts(judge, marker, scale=WORDS, seed=0):
    model = Model(SimConfig(judges={"m": judge}, seed=seed))
    questions = (
        Question("m", f"item {i} {marker}", {"properties": {"c": scale}}, None) for i in range(ITEMS)
    )
    return [orjson.loads(model.answer(question).text)["c"] for question in questions]


def text(prompt, properties=None, model="any"):
    schema = properties and {"properties": properties}
    return Model(SimConfig()).answer(Question(model, prompt, schema, None)).text


@pytest.mark.parametrize(
    ("judge", "marker", "scale", "shares"),
    [
        (SimJudge(), "[truth fair]", WORDS, {"fair": 1}),
        (SimJudge(), "", WORDS, {"good": 1 / 3, "fair": 1 / 3, "bad": 1 / 3}),
        (SimJudge(accuracy=0.8), "[truth c=bad]", WORDS, {"bad": 0.8, "good": 0.1, "fair": 0.1}),
        (SimJudge(accuracy=0.6), "[truth 3.0]", NUMBERS, {3: 0.6, 2: 0.2, 4: 0.2}),
        (SimJudge(accuracy=0.6), "[truth 5]", NUMBERS, {5: 0.6, 4: 0.4}),
        (SimJudge(leniency=0.3), "[truth bad]", WORDS, {"bad": 0.7, "fair": 0.3}),
        (SimJudge(leniency=0.3), "[truth 2]", NUMBERS, {2: 0.7, 3: 0.3}),
        (SimJudge(leniency=-0.3), "[truth 2]", NUMBERS, {2: 0.7, 1: 0.3}),
        (SimJudge(position_bias=0.25), "[truth bad]", WORDS, {"bad": 0.75, "good": 0.25}),
        (SimJudge(), "[truth false]", {"type": "boolean"}, {False: 1}),
    ],
)
def test_a_judge_has_the_habits_it_was_given(judge, marker, scale, shares):
    counts = Counter(verdicts(judge, marker, scale))
    assert {label: n / ITEMS for label, n in counts.items()} == pytest.approx(shares, abs=0.03)


def test_verdicts_depend_on_the_seed_and_nothing_else():
    judge = SimJudge(accuracy=0.5)
    assert verdicts(judge, "") == verdicts(judge, "") != verdicts(judge, "", seed=1)


@pytest.mark.parametrize(("noise", "kinds"), [(0, 1), (0.5, 3)])
def test_only_trial_noise_changes_a_repeated_verdict(noise, kinds):
    model = Model(SimConfig(judges={"m": SimJudge(accuracy=0.5, trial_noise=noise)}))
    question = Question("m", "the same", {"properties": {"c": WORDS}}, None)
    assert len({model.answer(question).text for _ in range(200)}) == kinds


def test_models_share_the_truth_of_an_unmarked_item():
    assert all(text(str(i), {"c": NUMBERS}, "a") == text(str(i), {"c": NUMBERS}, "b") for i in range(20))


def test_every_field_is_filled_in_order():
    fields = {"rationale": {}, "a": WORDS, "b": WORDS, "c": NUMBERS, "quote": {"type": "string"}}
    prompt = "[truth good] [truth b=bad] [truth 4] [truth 2]\nThe sky is green."
    reply = orjson.loads(text(prompt, fields))
    assert list(reply) == list(fields)
    assert "simulated" in reply.pop("rationale")
    assert reply == {"a": "good", "b": "bad", "c": 4, "quote": "The sky is green."}


def test_without_a_schema_the_scale_comes_from_the_prompt():
    reply = orjson.loads(
        text("Labels for tone: very kind | rude\nLabels for n: 1 | 2\n[truth rude] [truth n=2]")
    )
    assert (reply["tone"], reply["n"]) == ("rude", "2")


@pytest.mark.parametrize("label", ["7", "B"])
def test_without_any_scale_the_reply_is_free_text(label):
    assert text(f"[truth {label}]").endswith(f"[[{label}]]")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"fault_share": 2}, "fault_share is 2"),
        ({"latency": float("nan")}, "latency is nan"),
        ({"rpm": 0}, "rpm is 0"),
        ({"fault_kinds": ("rest",)}, 'Did you mean "reset"'),
        ({"refused_share": 0.6, "truncated_share": 0.6}, "more than 1"),
    ],
)
def test_a_senseless_setting_is_named(settings, words):
    with pytest.raises(InputError, match=words):
        SimConfig(**settings)
