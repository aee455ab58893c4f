"""The simulated model: from a prompt to an answer."""

import random
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import blake2b
from typing import Any, Literal

import orjson

from judgemeter.sim import numbers
from judgemeter.sim.config import SimConfig, SimJudge

_TRUTH = re.compile(r"\[truth ([^\]\n]{1,200})\]")
_LABELS_LINE = re.compile(r"Labels for ([^\n]{1,200}?): ([^\n]+)")
_NUMBER_LINE = re.compile(
    r"^([^\n:]{1,200}): ((?:A number from|The probability that your) [^\n]+)", re.MULTILINE
)
_DATA = re.compile(r"[A-Za-z0-9+/=]{40,}")
_DRAWS = struct.Struct("<4I")
_ALWAYS_RIGHT = SimJudge()
_RATIONALE = "A simulated verdict; no model read this item."
_CHARACTERS_A_TOKEN = 4
_FREE_TEXT_SCALE = tuple(range(1, 11))

Ending = Literal["answered", "refused", "truncated"]


@dataclass(slots=True)
class Question:
    model: str
    prompt: str  # the text of every message
    schema: dict[str, Any] | None
    cap: int | None
    # The cap at a host that does not know `max_completion_tokens`.
    older_cap: int | None = None
    caches_for_an_hour: bool = False
    # How many alternatives to list for each token, if log-probabilities are asked for.
    alternatives: int | None = None
    # A hash of each image, with any truth marker in its bytes.
    images: str = ""
    image_tokens: int = 0


@dataclass(slots=True)
class Answer:
    ending: Ending
    text: str
    model: str
    input_tokens: int
    output_tokens: int
    identity: bytes  # of the model asked for and the prompt
    service_tier: str | None = None
    cached_for_an_hour: bool = False
    tokens: list[numbers.Token] | None = None
    alternatives: int = 0


@dataclass(frozen=True)
class _Scale:
    labels: tuple[Any, ...]
    index: dict[str | float, int]
    numeric: bool
    kindest_first: list[int]


def _meaning(label: Any) -> str | float:
    try:
        return float(label)
    except ValueError:
        return str(label).casefold()


@lru_cache(maxsize=256)
def _scale(labels: tuple[Any, ...]) -> _Scale:
    meanings = [_meaning(label) for label in labels]
    numeric = all(isinstance(meaning, float) for meaning in meanings)
    order = list(range(len(labels)))
    if numeric:
        order.sort(key=lambda i: meanings[i], reverse=True)
    return _Scale(labels, {meaning: i for i, meaning in enumerate(meanings)}, numeric, order)


def _draws(*keys: bytes) -> list[float]:
    """Four numbers from 0 to 1 that depend on the keys alone."""
    return [word / 2**32 for word in _DRAWS.unpack(blake2b(b"\0".join(keys), digest_size=16).digest())]


def _verdict(scale: _Scale, truth: int, judge: SimJudge, draws: list[float]) -> Any:
    right, which, lenient, biased = draws
    if biased < judge.position_bias:
        return scale.labels[0]
    order = scale.kindest_first
    place, last = order.index(truth), len(order) - 1
    if scale.numeric:
        place = round(place + judge.squeeze * (last / 2 - place))
    if right >= judge.accuracy and last:
        if scale.numeric:
            place += 1 if place == 0 or (place < last and which < 0.5) else -1
        else:
            place = (place + 1 + int(which * last)) % len(order)
    if lenient < abs(judge.leniency):
        place = max(place - 1, 0) if judge.leniency > 0 else min(place + 1, last)
    return scale.labels[order[place]]


class Model:
    def __init__(self, config: SimConfig) -> None:
        self._config = config
        self._seed = str(config.seed).encode()
        self._noise = random.Random(f"{config.seed} trials")

    def answer(self, question: Question) -> Answer:
        config, judge = self._config, self._config.judges.get(question.model, _ALWAYS_RIGHT)
        if judge.context and _tokens(question.prompt) > judge.context:
            question = replace(question, prompt=_cut(question.prompt, int(judge.context)))
        item = blake2b((question.prompt + question.images).encode(), digest_size=12).digest()
        identity = item + question.model.encode()
        draw_key = identity
        if judge.trial_noise and self._noise.random() < judge.trial_noise:
            draw_key += self._noise.randbytes(8)
        choices: dict[str, tuple[Any, tuple[Any, ...], bool]] = {}
        text = self._text(question, judge, item, draw_key, choices)
        ending: Ending = "answered"
        if config.refused_share or config.truncated_share or config.unparseable_share:
            ending, text = self._degrade(text, _draws(self._seed, b"outcome", identity)[0])
        cap = question.older_cap if config.ignore_max_completion_tokens else question.cap
        thought = config.reasoning_tokens if cap is None else min(config.reasoning_tokens, cap)
        if cap is not None and len(text) > (cap - thought) * _CHARACTERS_A_TOKEN:
            ending, text = "truncated", text[: (cap - thought) * _CHARACTERS_A_TOKEN]
        prompt = _tokens(question.prompt)
        if config.dense_data:
            prompt = _tokens(_DATA.sub("", question.prompt)) + sum(map(len, _DATA.findall(question.prompt)))
        prompt += question.image_tokens
        model, output = judge.served_as or question.model, thought + _tokens(text)
        answer = Answer(
            ending, text, model, prompt, output, identity, config.service_tier, question.caches_for_an_hour
        )
        if question.alternatives is not None and judge.logprobs:
            weighed = {
                name: numbers.Choice(given, labels, self._confidence(name, right, draw_key))
                for name, (given, labels, right) in choices.items()
            }
            answer.tokens, answer.alternatives = numbers.tokens_of(text, weighed), question.alternatives
        return answer

    def _confidence(self, name: str, is_right: bool, draw_key: bytes) -> float:
        return numbers.confidence(is_right, _draws(self._seed, b"confidence", name.encode(), draw_key)[0])

    def _degrade(self, text: str, draw: float) -> tuple[Ending, str]:
        if (draw := draw - self._config.refused_share) < 0:
            return "refused", "This simulated judge declines to grade the item."
        if (draw := draw - self._config.truncated_share) < 0:
            return "truncated", text[:20]
        if draw < self._config.unparseable_share:
            return "answered", "This simulated judge rambles and gives no verdict."
        return "answered", text

    def _text(
        self,
        question: Question,
        judge: SimJudge,
        item: bytes,
        draw_key: bytes,
        choices: dict[str, tuple[Any, tuple[Any, ...], bool]],
    ) -> str:
        """Notes in `choices` each verdict, its scale's labels, and whether it is right."""
        # The markers of a rubric's examples say nothing of the item.
        markers = _TRUTH.findall(question.prompt.rpartition("</example>")[2] + question.images)

        def label(name: str, labels: tuple[Any, ...]) -> Any:
            scale, key = _scale(labels), name.encode()
            truth = _marked_truth(markers, name, scale)
            if truth is None:
                truth = int(_draws(self._seed, b"truth", key, item)[0] * len(labels))
            given = scale.labels[truth]
            if judge is not _ALWAYS_RIGHT:
                given = _verdict(scale, truth, judge, _draws(self._seed, b"verdict", key, draw_key))
            choices[name] = (given, labels, given == scale.labels[truth])
            return given

        def score(name: str, low: float, high: float) -> float:
            key, draw = name.encode(), _draws(self._seed, b"truth", name.encode(), item)[0]
            truth = numbers.true_score(_markers_for(markers, name), low, high, draw)
            draws = _draws(self._seed, b"verdict", key, draw_key)
            choices[name] = (None, (), draws[0] < judge.accuracy)
            return numbers.score(truth, low, high, judge, draws)

        fields = question.schema["properties"] if question.schema else _fields_in(question.prompt)
        if not fields:
            return _free_text(markers, label)
        reply = {}
        for name, field in fields.items():
            if field.get("enum"):
                reply[name] = label(name, tuple(field["enum"]))
            elif field.get("type") == "boolean":
                reply[name] = label(name, ("true", "false")) == "true"
            elif field.get("type") != "number":
                reply[name] = _filler(name, field, question)
            elif ends := numbers.RANGE.match(field.get("description", "")):
                reply[name] = score(name, float(ends[1]), float(ends[2]))
            elif (about := numbers.STATED.match(field.get("description", ""))) and about[1] in choices:
                reply[name] = self._confidence(about[1], choices[about[1]][2], draw_key)
            else:
                reply[name] = _filler(name, field, question)
        return orjson.dumps(reply).decode()


def _free_text(markers: list[str], label: Callable[[str, tuple[Any, ...]], Any]) -> str:
    marked = markers[0].rpartition("=")[2] if markers else None
    if marked is None or _meaning(marked) in _scale(_FREE_TEXT_SCALE).index:
        marked = label("", _FREE_TEXT_SCALE)
    return f"{_RATIONALE} Verdict: [[{marked}]]"


def _markers_for(markers: list[str], name: str) -> list[str]:
    return [marker[len(name) + 1 :] for marker in markers if marker.startswith(name + "=")] + markers


def _marked_truth(markers: list[str], name: str, scale: _Scale) -> int | None:
    """The first marker that names this criterion, else the first that is a bare label of its scale."""
    for marker in _markers_for(markers, name):
        if (found := scale.index.get(_meaning(marker))) is not None:
            return found
    return None


def _fields_in(prompt: str) -> dict[str, Any]:
    scales: dict[str, Any] = {
        name: {"enum": [label.strip() for label in labels.split(" | ")]}
        for name, labels in _LABELS_LINE.findall(prompt)
    }
    for name, words in _NUMBER_LINE.findall(prompt) if "one flat JSON object" in prompt else ():
        scales.setdefault(name, {"type": "number", "description": words})
    return {"rationale": {}} | scales if scales else {}


def _filler(name: str, field: dict[str, Any], question: Question) -> Any:
    if name == "rationale":
        return _RATIONALE
    kind = field.get("type", "string")
    if "string" in kind:
        if name == "quote":
            return question.prompt.strip().rpartition("\n")[2][-40:]
        return "0.9" if name == "confidence" else "simulated"
    if "number" in kind:
        return field.get("minimum", 0.9)
    return field.get("minimum", 1) if "integer" in kind else None


def _cut(prompt: str, context: int) -> str:
    """Ollama keeps the first four tokens, and enough of the last to fill half of the context."""
    head, tail = 4, context - (context - 4) // 2 - 4
    return prompt[: head * _CHARACTERS_A_TOKEN] + prompt[-tail * _CHARACTERS_A_TOKEN :]


def _tokens(text: str) -> int:
    return -(-len(text) // _CHARACTERS_A_TOKEN)
