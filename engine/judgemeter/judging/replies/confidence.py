"""How sure one reply is of its verdicts: as the judge states it, or by its tokens' probabilities."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from judgemeter.errors import SpecError
from judgemeter.judging.replies.extract import Found, without_thinking
from judgemeter.judging.replies.label_odds import LabelOdds, any_label, expected_label
from judgemeter.judging.replies.quotations import Graded
from judgemeter.judging.replies.tokens import Given, pack, unpack
from judgemeter.spec.resolved import ResolvedJudge
from judgemeter.spec.scale import label_number

_FIELD = "confidence"


def stated_fields(judge: ResolvedJudge) -> dict[str, str]:
    """For each criterion, the field in which the judge is asked to state its confidence."""
    names = list(judge.spec.criteria) if judge.settings.confidence == "stated" else []
    return {name: _FIELD if len(names) == 1 else f"{name}_{_FIELD}" for name in names}


def check_confidence(judge: ResolvedJudge) -> None:
    """Refuses a way to measure confidence that could not give this judge any."""
    spec, method = judge.spec, judge.settings.confidence
    scales, problem = spec.scales.values(), None
    if method == "logprobs" and judge.settings.function:
        problem = 'a function has no tokens. Return a confidence from it, and set confidence = "stated".'
    elif method == "logprobs" and all(scale.range for scale in scales):
        problem = (
            "a score in a range has no labels to weigh. For a score from token probabilities, "
            "remove range and give numbers as labels, such as labels = [1, 2, 3, 4, 5]."
        )
    elif method == "trials" and judge.trials < 2:
        problem = "it has only one trial. Add trials = 5 to the judge."
    elif method == "trials" and all(scale.range and not scale.cuts(judge.name) for scale in scales):
        problem = "trials agree on labels, and its scores have none. Give the criterion a threshold."
    elif method == "stated":
        taken = {_FIELD, *stated_fields(judge).values()} & {*spec.criteria, *judge.rubric.extra}
        problem = f'a criterion or an extra field is called "{min(taken)}". Rename it.' if taken else None
    if problem:
        raise SpecError(f'{spec.place}: judges.{judge.name} has confidence = "{method}", but {problem}')


class StatedConfidence:
    """A number from 0 to 1, or a percentage. A plain `confidence` stands for every criterion."""

    def __init__(self, judge: ResolvedJudge) -> None:
        self._own = list(stated_fields(judge).values())
        self.fields = list(dict.fromkeys([*self._own, _FIELD]))
        self._in_words = {name: _in_words(name) for name in self.fields}

    def read(self, found: Found, text: str, graded: Graded | None) -> list[float | None]:
        given = {name: found.get(name) or self._said(name, text, graded) for name in self.fields}
        shares = [set(map(_share, given[name] or given[_FIELD])) for name in self._own]
        return [next(iter(own)) if len(own) == 1 else None for own in shares]

    def _said(self, name: str, text: str, graded: Graded | None) -> list[Any]:
        matches = self._in_words[name].finditer(without_thinking(text))
        return [match[2] for match in matches if not (graded and graded.count(match[1]))]


def _in_words(name: str) -> re.Pattern[str]:
    """Matches `Confidence: 0.8` at the start of a line, a clause or a JSON pair."""
    spelled = "[_ -]".join(map(re.escape, re.split("[_ -]", name)))
    return re.compile(
        rf"""(?:^|[\n.,;({{\]])[\s*_#"'-]{{0,12}}+({spelled}[*_"' ]{{0,4}}+[:=][\s*_"'\[]{{0,8}}+"""
        r"(\d*\.?\d+ ?%?+))(?![.,]?\d| ?(?:/|out of|-|to |or )\s*\d|\w)",
        re.IGNORECASE,
    )


def _share(value: object) -> float | None:
    text = str(value).strip()
    number = label_number(text.removesuffix("%").strip())
    if number is not None and text.endswith("%"):
        number /= 100
    return number if number is not None and 0 <= number <= 1 else None


class TokenConfidence:
    """The probability of the label that was given, and on a numeric scale the expected label."""

    def __init__(self, judge: ResolvedJudge) -> None:
        self._criteria = {name: one for name, one in judge.spec.criteria.items() if one.range is None}
        self._odds = {name: LabelOdds(one.scale) for name, one in self._criteria.items()}
        self._labels = any_label(one.scale for one in self._criteria.values())

    def pack(self, text: str, tokens: Sequence[Given]) -> bytes:
        return pack(text, tokens, self._labels)

    def read(
        self, text: str, packed: bytes, written: Mapping[str, tuple[str, int]], swapped: bool
    ) -> dict[str, tuple[float, float | None]]:
        """Each confidence and score that the tokens give. `written` has each label and its place."""
        tokens, encoded, found = unpack(packed), text.encode(errors="replace"), {}
        for name, (label, place) in written.items():
            start = len(text[:place].encode(errors="replace"))
            odds = self._odds[name].at(encoded, start, label, tokens)
            if odds is None:
                continue
            criterion, score = self._criteria[name], None
            scale, turned = criterion.scale, criterion.swapped if swapped else {}
            if scale.has_mean and label != scale.not_applicable:
                values = dict(zip(scale.labels, scale.values, strict=True))
                score = expected_label(odds, {one: values[turned.get(one, one)] for one in values})
            found[name] = (min(odds[frozenset([label])], 1.0), score)
        return found
