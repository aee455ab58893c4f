"""From a reply to a label or a score for each criterion, or the reason why there is none."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from judgemeter.errors import excerpt
from judgemeter.judging.parts import Prompt
from judgemeter.judging.replies.confidence import StatedConfidence, TokenConfidence, check_confidence
from judgemeter.judging.replies.extract import (
    Fields,
    Found,
    UnreadableError,
    find_by_patterns,
    without_thinking,
)
from judgemeter.judging.replies.places import Places
from judgemeter.judging.replies.quotations import Graded, strings
from judgemeter.judging.replies.schema import extra_fields
from judgemeter.judging.replies.scores import ScoreScale, reading_of, reply_scale
from judgemeter.judging.replies.tokens import Given
from judgemeter.judging.user_code import USER_FAULTS, UserFunction, describe
from judgemeter.spec.identity.code import code_hash
from judgemeter.spec.identity.fingerprint import digest
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge
from judgemeter.spec.rubric import Rubric
from judgemeter.spec.scale import Scale, label_key, label_text

# Raise this when a change would read some stored reply differently. Runs then parse their replies again.
_READER_VERSION = 2
_SHORT_REPLY = 16


class Verdict(NamedTuple):
    """`extras` follows the order of the extra fields, and the other lists that of the criteria."""

    labels: list[str | None] | None = None
    problems: list[str | None] | None = None
    rationale: str | None = None
    extras: list[str | None] | None = None
    quote_found: bool | None = None
    # These are None unless the spec asks for them.
    scores: list[float | None] | None = None
    confidences: list[float | None] | None = None

    @property
    def is_usable(self) -> bool:
        """Whether any criterion got a label or a score, and with it the confidence that was asked for."""
        given = self.confidences or [*(self.labels or ()), *(self.scores or ())]
        return any(value is not None for value in given)


def reader_fingerprint(spec: Spec, rubric: Rubric) -> str:
    """Changes when stored replies must be read again."""
    criteria = [[name, *reading_of(c)] for name, c in spec.criteria.items()]
    parser = rubric.parse_function and [rubric.parse_function, code_hash(spec, rubric.parse_function)]
    parts = [_READER_VERSION, criteria, extra_fields(spec, rubric), parser]
    sure = {name: j.confidence for name, j in spec.judges.items() if j.confidence in ("logprobs", "stated")}
    return digest([*parts, sure] if sure else parts)


def as_json(value: Any) -> bytes:
    """Any value from a user's file or function as JSON."""
    return orjson.dumps(value, default=str, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


class Reader:
    """Reads one judge's replies. A function judge's reply is what it returned, as JSON."""

    def __init__(self, judge: ResolvedJudge) -> None:
        spec, rubric = judge.spec, judge.rubric
        self.fingerprint = reader_fingerprint(spec, rubric)
        check_confidence(judge)
        scales = {name: reply_scale(c) for name, c in spec.criteria.items()}
        self._criteria = [
            (name, scales[name], {} if c.range else c.swapped) for name, c in spec.criteria.items()
        ]
        self._mirrored = {name for name, c in spec.criteria.items() if c.swap}
        self._stated = StatedConfidence(judge) if judge.settings.confidence == "stated" else None
        self._tokens = TokenConfidence(judge) if judge.settings.confidence == "logprobs" else None
        self._has_numbers = bool(self._stated or self._tokens or any(s.range for s in scales.values()))
        self._extras = extra_fields(spec, rubric)
        self._fields = Fields(
            scales, ["rationale", *self._extras, *(self._stated.fields if self._stated else ())]
        )
        self._ready_messages = rubric.messages_column is not None
        self._patterns: dict[str, re.Pattern[str]] = {}
        self._function = None
        if judge.settings.function is None:
            self._patterns = {name: re.compile(c.pattern) for name, c in spec.criteria.items() if c.pattern}
            if rubric.parse_function:
                self._function = UserFunction(spec, "rubric.parse_function", rubric.parse_function)
        self.has_parse_function = self._function is not None
        self._places = Places(scales, self._fields, self._patterns)

    def pack(self, text: str, tokens: Sequence[Given]) -> bytes | None:
        """What is stored of a reply's log-probabilities, and passed to `read`."""
        return self._tokens.pack(text, tokens) if self._tokens else None

    async def read(
        self,
        text: str,
        swapped: bool,
        item: Mapping[str, Any] | None,
        prompt: Prompt | None = None,
        logprobs: bytes | None = None,
    ) -> Verdict:
        """Never raises. Labels refer to the original order. `item` and `prompt` show what is only quoted."""
        if self._function is None:
            return self.read_now(text, swapped, item, prompt, logprobs)
        graded = self._graded(item, prompt)
        try:
            found = await self._ask_function(text, graded)
        except UnreadableError as error:
            return self._unreadable(error)
        return self._verdict(found, text, swapped, item, graded, logprobs)

    def read_now(
        self,
        text: str,
        swapped: bool,
        item: Mapping[str, Any] | None,
        prompt: Prompt | None,
        logprobs: bytes | None,
    ) -> Verdict:
        """`read`, for a rubric without a parse function."""
        graded, found = None, None if self._patterns else self._fields.clean(text)
        if found is None:
            graded = self._graded(item, prompt)
            try:
                found = self._find(text, graded)
            except UnreadableError as error:
                return self._unreadable(error)
        return self._verdict(found, text, swapped, item, graded, logprobs)

    def _graded(self, item: Mapping[str, Any] | None, prompt: Prompt | None) -> Graded | None:
        return Graded(item, prompt, self._ready_messages) if item and prompt else None

    def _unreadable(self, error: UnreadableError) -> Verdict:
        return Verdict([None] * len(self._criteria), [str(error)] * len(self._criteria))

    def _verdict(
        self,
        found: Found,
        text: str,
        swapped: bool,
        item: Mapping[str, Any] | None,
        graded: Graded | None,
        logprobs: bytes | None,
    ) -> Verdict:
        labels: list[str | None] = []
        problems: list[str | None] = []
        for name, scale, unswapped in self._criteria:
            label, problem = _one_label(name, scale, found.get(name))
            labels.append(unswapped.get(label, label) if swapped and label else label)
            problems.append(problem)
        rationale = _last_text(found.get("rationale"))
        extras = quote_found = None
        if self._extras:
            extras = [_last_text(found.get(name)) for name in self._extras]
            quote_found = _quote_found(_last_text(found.get("quote")), item)
        if not self._has_numbers:
            return Verdict(labels, problems, rationale, extras, quote_found)
        scores = self._take_scores(labels, problems, swapped)
        sure: list[float | None] | None = None
        if self._stated:
            # A reply that is exactly the object asked for states nothing in its rationale.
            stated = self._stated.read(found, text if self._fields.only_object(text) is None else "", graded)
            sure = [None if problem else share for share, problem in zip(stated, problems, strict=True)]
        elif self._tokens:
            weighed = self._weigh(text, logprobs, found, graded, swapped) if logprobs else {}
            pairs = [weighed.get(name, (None, None)) for name, _, _ in self._criteria]
            sure = [share for share, _ in pairs]
            scores = [own if mean is None else mean for own, (_, mean) in zip(scores, pairs, strict=True)]
        return Verdict(labels, problems, rationale, extras, quote_found, scores, sure)

    def _take_scores(
        self, labels: list[str | None], problems: list[str | None], swapped: bool
    ) -> list[float | None]:
        """Moves each number in a range out of `labels`. A threshold is applied later, to the stored score."""
        scores: list[float | None] = [None] * len(labels)
        for place, (name, scale, _) in enumerate(self._criteria):
            if isinstance(scale, ScoreScale) and (number := labels[place]):
                scores[place], problems[place] = scale.score(name, number, swapped and name in self._mirrored)
                labels[place] = None
        return scores

    def _weigh(
        self, text: str, logprobs: bytes, found: Found, graded: Graded | None, swapped: bool
    ) -> Mapping[str, tuple[float | None, float | None]]:
        assert self._tokens is not None
        written = {
            name: label
            for name, scale, _ in self._criteria
            if not scale.range and (label := _one_label(name, scale, found.get(name))[0])
        }
        try:
            return self._tokens.read(text, logprobs, self._places.of(text, written, graded), swapped)
        except UnreadableError:
            return {}

    def _find(self, text: str, graded: Graded | None) -> Found:
        if self._patterns:
            return find_by_patterns(self._patterns, text, graded)
        if len(text) <= _SHORT_REPLY and (bare := self._bare_label(text.strip())):
            return bare
        return self._fields.find(text, graded) or self._bare_label(without_thinking(text).strip())

    def _bare_label(self, text: str) -> Found:
        """With one criterion, a reply that is nothing but a label is that label."""
        name, scale, _ = self._criteria[0]
        bare = text.removeprefix('"').removesuffix('"')
        return {name: [bare]} if len(self._criteria) == 1 and scale.match(bare) else {}

    async def _ask_function(self, text: str, graded: Graded | None) -> Found:
        assert self._function is not None
        if graded:
            text = self._fields.without_quotations(text, graded)
        try:
            answer = as_json(await self._function(text)).decode()
        except USER_FAULTS as error:
            raise UnreadableError(f"parse_function raised {describe(error)}") from None
        return self._find(answer, None)


def _one_label(name: str, scale: Scale, values: list[Any] | None) -> tuple[str | None, str | None]:
    if not values:
        return None, f"the reply has no {name}"
    if len(values) == 1 and type(values[0]) is str and (label := scale.match(values[0])):
        return label, None
    texts = ["null" if value is None else _as_text(value) for value in values]
    if len(texts) > 1 and len(set(map(label_key, texts))) > 1:
        return None, f"the reply gives conflicting values of {name}: {excerpt(', '.join(texts))}"
    label = None if values[0] is None else scale.match(texts[0])
    if label:
        return label, None
    return None, f'"{excerpt(texts[0])}" is not a {"score" if scale.range else "label"} of {name}'


def _as_text(value: Any) -> str:
    if type(value) is str:
        return value
    try:
        return as_json(value).decode() if isinstance(value, dict | list) else label_text(value)
    except (TypeError, ValueError):
        return "(a value too deep or too long to show)"


def _last_text(values: list[Any] | None) -> str | None:
    return _as_text(values[-1]) if values and values[-1] is not None else None


def _quote_found(quote: str | None, item: Mapping[str, Any] | None) -> bool | None:
    """Whether the quote occurs in one of the item's fields, apart from spacing. None for no quote."""
    words = " ".join(quote.split()) if quote else ""
    if not words or item is None:
        return None
    return any(words in " ".join(text.split()) for text in strings(item))
