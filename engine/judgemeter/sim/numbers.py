"""The simulated model's scores, its confidence, and the token probabilities that go with it.

For a criterion with a `range`, `[truth 0.8]` is the true score, even outside the range. The markers `pass`,
`yes`, `true`, `good` and `high` draw one from the upper half, and their opposites from the lower half. An
error comes from the other half, and a lenient step is a tenth of the range. A confidence, stated or as log-
probabilities, lies from 0.55 to 0.99 and is mostly higher when the verdict is right.
"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from judgemeter.sim.config import SimJudge

RANGE = re.compile(r"A number from (\S+) to (\S+?)\.(?:\s|$)")
STATED = re.compile(r"The probability that your (.+) is right")
_HIGH, _LOW = {"pass", "yes", "true", "good", "high"}, {"fail", "no", "false", "bad", "low"}
_PIECE = re.compile(r"\s*\w+|.", re.DOTALL)

# A token, and the probability of each token that could have stood in its place, its own included.
Token = tuple[str, dict[str, float]]


class Choice(NamedTuple):
    """One verdict. `labels` is empty for a score."""

    given: Any
    labels: Sequence[Any]
    confidence: float


def true_score(markers: list[str], low: float, high: float, draw: float) -> float:
    """The first marker that is a number, or a draw from the half of the range that a word points to."""
    for marker in markers:
        if (word := marker.casefold()) in _HIGH | _LOW:
            return low + (high - low) * (0.51 + 0.49 * draw if word in _HIGH else 0.49 * draw)
        if re.fullmatch(r"-?\d+(\.\d+)?", marker):
            return float(marker)
    return low + (high - low) * draw


def score(truth: float, low: float, high: float, judge: SimJudge, draws: list[float]) -> float:
    """An error is a draw from the other half of the range. A lenient step is a tenth of the range."""
    right, which, lenient, _ = draws
    middle = (low + high) / 2
    given = truth + judge.squeeze * (middle - truth)
    if right >= judge.accuracy:
        given = middle + (0.02 + 0.98 * which**2) * ((low if truth >= middle else high) - middle)
    if lenient < abs(judge.leniency):
        given = min(max(given + math.copysign((high - low) / 10, judge.leniency), low), high)
    return round(given, 4)


def confidence(is_right: bool, draw: float) -> float:
    """From 0.55 to 0.99, and mostly higher for a right verdict than for a wrong one."""
    return round(0.55 + 0.44 * (math.cbrt(draw) if is_right else 1 - math.cbrt(draw)), 4)


def tokens_of(text: str, choices: Mapping[str, Choice]) -> list[Token]:
    """Each label is one token, and the other labels share evenly what its confidence leaves."""
    tokens: list[Token] = []
    done = 0
    for name, (given, labels, sure) in choices.items():
        key = orjson.dumps(name).decode() + ":" if name else "[["
        if not labels or (start := text.find(key, done)) < 0:
            continue
        start += len(key) + text.startswith('"', start + len(key))
        own = _spelled(given)
        if text.startswith(own, start):
            odds = {own: sure} | {
                _spelled(one): (1 - sure) / (len(labels) - 1) for one in labels if one != given
            }
            tokens += [*_certain(text[done:start]), (own, odds)]
            done = start + len(own)
    return tokens + _certain(text[done:])


def _spelled(label: Any) -> str:
    return orjson.dumps(label).decode().removeprefix('"').removesuffix('"')


def _certain(text: str) -> list[Token]:
    return [(piece, {piece: 1.0}) for piece in _PIECE.findall(text)]
