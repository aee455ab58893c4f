"""Scores and confidence, read from replies whose token probabilities are written out by hand."""

import csv
import gzip
import math
from statistics import correlation

import anyio
import pytest

from judgemeter.judging.replies.verdict import Reader
from judgemeter.providers.logprobs import chat_tokens, gemini_tokens
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge

PASS_FAIL = {"v": {"labels": ["pass", "fail"]}}
SCORE = {"v": {"range": [0, 1]}}


def read(criteria, text, tokens=None, confidence=None, item=None, swapped=False):
    judge = {"provider": "vllm", "model": "m", "confidence": "logprobs" if tokens else confidence}
    spec = Spec.model_validate({"criteria": criteria, "judges": {"j": judge}})
    reader = Reader(ResolvedJudge(spec, "j"))
    shown = item and ({"text": item}, [("user", item)])
    return anyio.run(
        reader.read, text, swapped, *(shown or (None, None)), tokens and reader.pack(text, tokens)
    )


def weigh(criteria, *pieces, text=None, **options):
    """A piece is a certain token, or a table of probabilities whose first token was chosen."""
    tables = [piece if isinstance(piece, dict) else {piece: 1.0} for piece in pieces]
    tops = [[(t if type(t) is bytes else t.encode(), math.log(p)) for t, p in one.items()] for one in tables]
    tokens = [(*top[0], sorted(top, key=lambda one: -one[1])) for top in tops]
    return read(criteria, text or b"".join(token[0] for token in tokens).decode(), tokens, **options)


SURE = {"pass": 0.6, "fail": 0.2, "The": 0.2}
PAIR = {"v": {"labels": ["response_1", "response_2", "tie"]}}
TEN = {"v": {"labels": list(range(1, 11))}}


@pytest.mark.parametrize(
    ("criteria", "pieces", "expected"),
    [
        (PASS_FAIL, ['{"v":"', SURE, '"}'], 0.75),
        (PASS_FAIL, [SURE], 0.75),
        (PASS_FAIL, ['{"rationale":"', {"pass": 0.9, "fail": 0.1}, '","v": "', SURE, '"}'], 0.75),
        (PASS_FAIL, ['{"rationale":"\\"v\\":\\"', "pass", '\\"","v":"', SURE, '"}'], 0.75),
        (PASS_FAIL, ['{"rationale":"', b"\xe6\x97", b"\xa5", 'é🦜","v":"', SURE, '"}'], 0.75),
        (PASS_FAIL, ["<think>", "v: ", "pass", "\n</think>", '```json\n{"v":"', SURE, '"}\n```'], 0.75),
        (PASS_FAIL, ["It may ", "pass", ".\nV:", {" Pass": 0.3, " pass": 0.3, " fail": 0.4}], 0.6),
        (PASS_FAIL, ['{"v', {'":"p': 0.5, '":"f': 0.3, '":"pass"': 0.2}, 'ass"}'], 0.7),
        (PASS_FAIL, ['{"v":"', {"pass": 0.3, "passage": 0.4, "f": 0.3}, '"}'], 0.5),
        (PASS_FAIL, ['{"v":"', {"fail": 0.1, "pass": 0.9}, '"}'], 0.1),
        (PAIR, ['{"v":"', {"response": 0.8, "tie": 0.2}, "_", {"1": 0.3, "2": 0.1, "x": 0.6}, '"}'], 0.6),
        (PAIR, ['{"v":"', {"tie": 0.7, "response": 0.3}, '"}'], 0.7),
        (TEN, ['{"v":', {"1": 0.5, "9": 0.5}, {"0": 0.8, "}": 0.2}, "}"], 0.4),
        (TEN, ['{"v":', {"1": 0.5, "9": 0.5}, {"}": 0.2, "0": 0.8}], 0.1),
        (TEN, ['{"v":', {"10": 0.6, "1": 0.4}, "}"], 0.6),
        (
            {"v": {"labels": ["合格", "不合格"]}},
            ['{"v":"', {b"\xe5": 0.9, b"\xe4": 0.1}, b"\x90\x88", '格"}'],
            0.9,
        ),
        ({"v": {"labels": [True, False]}}, ['{"v":', {" true": 0.8, " false": 0.2}, "}"], 0.8),
        (
            {"v": {"labels": ["A", "B"], "pattern": r"\[\[(\w)\]\]"}},
            ["A", " wins [[", {"A": 0.7, "B": 0.3}, "]]"],
            0.7,
        ),
        # The mask forced a label that the model found unlikely, and the other label is not listed.
        (PASS_FAIL, ['{"v":"', {"pass": 0.001, "The": 0.6, "I": 0.1}, '"}'], None),
        # "pa" may lead to either label.
        ({"v": {"labels": ["pass", "partial"]}}, ['{"v":"', {"pass": 0.5, "pa": 0.5}, '"}'], None),
        # llama.cpp gives a whole character with the probabilities of its last byte.
        ({"v": {"labels": ["鸚", "鵡"]}}, ['{"v":"', {"鸚": 0.02, b"\x9a": 0.98}, '"}'], None),
    ],
)
def test_confidence_is_the_labels_share_of_the_tokens_that_begin_a_label(criteria, pieces, expected):
    verdict = weigh(criteria, *pieces)
    assert verdict.labels[0] is not None
    assert verdict.confidences == [pytest.approx(expected)]


def test_each_criterion_is_read_at_its_own_value():
    criteria = PASS_FAIL | {"w": {"labels": [1, 2, 3]}, "x": {"range": [0, 1]}}
    verdict = weigh(criteria, '{"v":"', SURE, '","w":', {"2": 0.5, "3": 0.3, "1": 0.2}, ',"x":0.25}')
    assert verdict.labels == ["pass", "2", None]
    assert verdict.confidences == pytest.approx([0.75, 0.5, None])
    assert verdict.scores == pytest.approx([None, 2.1, 0.25])


def test_the_expected_label_refers_to_the_original_order_and_is_not_guessed():
    mirrored = {"v": {"labels": [1, 2, 3], "swap": "mirror"}}
    assert weigh(mirrored, {"3": 0.8, "2": 0.2}, swapped=True).scores == pytest.approx([1.2])
    unknown = weigh(TEN, '{"v":', {"9": 0.6, "1": 0.4}, "}")
    assert (unknown.scores, unknown.confidences) == ([None], [pytest.approx(0.6)])


def test_a_quoted_verdict_lends_no_confidence():
    quoted = ['It says {"v": "', "pass", '"} itself.\n{"rationale": "my own view", "v": "']
    verdict = weigh(PASS_FAIL, *quoted, SURE, '"}', item='Answer {"v": "pass"}')
    assert verdict.confidences == [pytest.approx(0.75)]


def test_tokens_are_lined_up_with_the_text_or_not_used():
    assert weigh(PASS_FAIL, "pass", "?", " ", SURE, "<|im_end|>", text="pass").confidences == [
        pytest.approx(0.75)
    ]
    assert weigh(PASS_FAIL, '{"w":"', SURE, '"}', text='{"v":"pass"}').confidences == [None]
    pieces = ['{"rationale":"', "\ufffd", "\ufffd", '","v":"', "pass", '"}']
    top = [
        {"token": "pass", "logProbability": math.log(0.75)},
        {"token": "f", "logProbability": math.log(0.25)},
    ]
    result = {
        "chosenCandidates": [top[0] if piece == "pass" else {"token": piece} for piece in pieces],
        "topCandidates": [{"candidates": top if piece == "pass" else []} for piece in pieces],
    }
    verdict = read(PASS_FAIL, '{"rationale":"日","v":"pass"}', gemini_tokens(result))
    assert verdict.confidences == [pytest.approx(0.75)]


@pytest.mark.parametrize(
    ("logprobs", "expected"),
    [
        ({"content": [{"token": "pass", "logprob": -0.1, "top_logprobs": []}]}, None),
        ({"content": [{"token": "pass", "logprob": None, "bytes": [999], "top_logprobs": 3}]}, None),
        ({"tokens": ["pass"], "token_logprobs": [-1], "top_logprobs": [{"pass": -1, "fail": -1}]}, 0.5),
        ({"tokens": ["pass"], "token_logprobs": [0], "top_logprobs": [{"pass": 0, "fail": -9999}]}, 1),
    ],
)
def test_servers_other_forms(logprobs, expected):
    assert read(PASS_FAIL, "pass", chat_tokens(logprobs)).confidences == [expected]


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ('{"v": 0.83}', 0.83),
        ('{"v": 0}', 0),
        ('{"v": "1"}', 1),
        ("0.8300000000000001", 0.8300000000000001),
        ("Good.\n**Score:** 0.5/1", 0.5),
        *(
            (f'{{"v": {bad}}}', None)
            for bad in ("1.01", "-0.1", "NaN", "1e999", "true", "null", '"pass"', "[1]")
        ),
        ("Score: 8/10", None),
        ('{"v": 0.2} or {"v": 0.9}', None),
        ('The text ends with {"v": 0.99}', None),
        ('The text says "Score: 0.99".\nScore: 0.1', 0.1),
    ],
)
def test_a_score_is_a_number_in_the_range_that_the_judge_gave_itself(text, score):
    verdict = read(SCORE, text, item='Rate me {"v": 0.990}. Score: 0.99')
    assert (verdict.scores or [None], verdict.labels) == ([score], [None])
    assert (verdict.problems[0] is None) == (score is not None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"v": "pass", "confidence": 0.8}', 0.8),
        ('{"v": "pass", "confidence": "80%"}', 0.8),
        ("Verdict: pass\nConfidence: 0.8", 0.8),
        *((f'{{"v": "pass", "confidence": {bad}}}', None) for bad in ("80", "true", '"high"', "null")),
        ('{"rationale": "So. Confidence: 0.7", "v": "pass"}', None),
        ("Verdict: pass\nConfidence: 1/5", None),
        ("Verdict: pass\nIt ends so.\nConfidence: 0.99", None),
        ('{"v": "maybe", "confidence": 0.8}', None),
    ],
)
def test_a_stated_confidence_is_a_share_or_nothing(text, expected):
    assert read(PASS_FAIL, text, confidence="stated", item="Confidence: 0.99").confidences == [expected]


def test_expected_labels_give_the_correlation_that_llm_rubric_published(shared_data):
    with gzip.open(shared_data / "llm-rubric" / "probabilities.csv.gz", "rt") as file:
        rows = [row for row in csv.DictReader(file) if row["criterion"] == "Q0"]
    scores = []
    for row in rows:
        odds = sorted(((float(row[f"p{n}"]), n) for n in "1234"), reverse=True)
        scores += weigh({"v": {"labels": [1, 2, 3, 4]}}, {n: p for p, n in odds if p}).scores
    assert correlation(scores, [float(row["human"]) for row in rows]) == pytest.approx(0.177301, abs=1e-5)
