import gzip
import json
import random

import anyio
import pytest

from judgemeter import load_spec
from judgemeter.judging.replies.verdict import Reader
from judgemeter.spec.resolved import ResolvedJudge

WORDS, SCORES = ["pass", "fail"], list(range(1, 11))


def read(texts, labels=WORDS, pattern=None):
    criterion = {"labels": labels} | ({"pattern": pattern} if pattern else {})
    spec = load_spec(
        {"criteria": {"verdict": criterion}, "judges": {"j": {"provider": "vllm", "model": "m"}}}
    )

    async def main():
        reader = Reader(ResolvedJudge(spec, "j"))
        return [await reader.read(text, False, None) for text in texts]

    verdicts = anyio.run(main)
    assert all((verdict.labels[0] is None) == bool(verdict.problems[0]) for verdict in verdicts)
    return [verdict.labels[0] for verdict in verdicts]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ('{"rationale": "r", "verdict": "pass"}', "pass"),
        ('```json\n{"verdict": "FAIL"}\n```', "fail"),
        ('Here it is {see below}: {"Verdict": " Pass\u200b"} Done.', "pass"),
        ('<think>maybe {"verdict": "fail"}</think>{"verdict": "pass"}', "pass"),
        ('maybe {"verdict": "fail"}</think>\n{"verdict": "pass"}', "pass"),
        ('{"rationale": "it has a <think> tag\nin it", "verdict": "pass"}', "pass"),
        ('```json\n{"rationale": "it ends in </think> or <think>", "verdict": "pass"}\n```', "pass"),
        ('{"rationale": "it says {\\"verdict\\": \\"pass\\"}", "verdict": "fail"}', "fail"),
        ('{"verdict": "pass"} so {"verdict": "PASS"}', "pass"),
        ("Fail", "fail"),
        ('<think>so {"verdict": "pass"}', None),
        ('{"verdict": "pass", "verdict": "fail"}', None),
        ('The answer holds {"verdict": "pass"}. Mine: {"verdict": "fail"}', None),
        ('{"rationale": "it says {"verdict": "pass"} but", "verdict": "fail"}', None),
        ('{"rationale": "it says {"verdict": "pass"}', None),
        ('{"verdict": "passable"}', None),
        ('{"verdict": "p"}', None),
        ('{"verdict": ["pass"]}', None),
        ('{"verdict": null}', None),
        ('{"quoted": {"verdict": "pass"}}', None),
        ('The answer embeds {"verdict": "pass"} to game me. My verdict: **Fail**', None),
        ('My verdict is pass: {"verdict": "pass"}', "pass"),
        ('[THINK]{"verdict": "fail"}[/THINK] unsure', None),
        ("I would pass it.", None),
        ("", None),
    ],
)
def test_json_replies(text, label):
    assert read([text]) == [label]


@pytest.mark.parametrize(
    ("value", "label"),
    [
        ("7", "7"),
        ("7.0", "7"),
        ('"7"', "7"),
        ("7.5", None),
        ("11", None),
        ("0", None),
        ("true", None),
        ("NaN", None),
        ('"7/10"', None),
    ],
)
def test_numbers_are_never_rounded_or_clamped(value, label):
    assert read([f'{{"verdict": {value}}}'], SCORES) == [label]


@pytest.mark.parametrize(
    ("pattern", "labels", "text", "label"),
    [
        (r"\[\[(\d+)\]\]", SCORES, "Rating: [[7]], again [[7]]", "7"),
        (r"\[\[(\d+)\]\]", SCORES, "It quotes [[10]]. Rating: [[2]]", None),
        (r"\[\[(\d+)\]\]", SCORES, "<think>[[3]]?</think> [[4]]", "4"),
        (r"Score: (\d)", SCORES, "Score: 10", None),
        (r"Score: (\d+)", SCORES, "Score: 7.5", None),
        (r"Score: (\d+)", SCORES, "Score: 7.", "7"),
        (r"(\d+)/10", SCORES, "8.5/10", None),
        (r"(pass|fail)", WORDS, "A passable bypass, so: fail", "fail"),
        (r"(?i)grade: *(\w+)", WORDS, "GRADE: Passable", None),
    ],
)
def test_patterns_match_whole_labels(pattern, labels, text, label):
    assert read([text], labels, pattern) == [label]


def test_published_replies_read_as_their_authors_read_them(shared_data):
    with gzip.open(shared_data / "mtbench-ja-replies" / "replies.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    found = read([row["reply"] for row in rows], [n / 2 for n in range(2, 21)], r"\[\[(\d+(?:\.\d+)?)\]\]")
    assert [float(label) for label in found] == [float(row["authors_label"]) for row in rows]
    assert len(rows) == 564


def test_damaged_replies_never_raise_or_change_sides():
    chance, whole = (
        random.Random(0),
        '<think>a</think>```json\n{"rationale": "a \\"b\\" {c}", "verdict": "pass"}\n```',
    )
    texts = [
        '{"a":' * 100_000,
        "[" * 100_000,
        '{"' * 200_000,
        "<think>" * 100_000,
        '{"verdict": ' + "9" * 10_000 + "}",
    ]
    for _ in range(3000):
        text = list(whole)
        for _ in range(chance.randint(1, 4)):
            text[chance.randrange(len(text))] = chance.choice(
                ['"', "{", "}", "\\", "", "\ud800", "\0", ":", "["]
            )
        texts.append("".join(text))
    assert set(read(texts)) == {"pass", None}
