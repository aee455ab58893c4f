"""Reads a number in a criterion's `range`. It is found in a reply just as a label is."""

from typing import Any

from judgemeter.errors import excerpt
from judgemeter.spec.rubric import Criterion
from judgemeter.spec.scale import Scale, label_key


class ScoreScale(Scale):
    """The scale that replies are searched with. Its labels are the range's ends, and any number matches."""

    def match(self, text: str) -> str | None:
        number = label_key(text)
        return None if isinstance(number, str) else repr(number + 0.0)

    def score(self, name: str, number: str, mirrored: bool) -> tuple[float | None, str | None]:
        """The score that a match stands for, or else the problem with it."""
        score = float(number)
        if not self.in_range(score):
            return (
                None,
                f"{excerpt(number.removesuffix('.0'))} is outside the range of {name}, {self.span_text}",
            )
        return round(sum(self.ends) - score, 12) if mirrored else score, None

    @property
    def span_text(self) -> str:
        return " to ".join(self.labels)


def reply_scale(criterion: Criterion) -> Scale:
    """What a judge answers in. For a score, that depends on neither the labels nor the threshold."""
    if criterion.range is None:
        return criterion.scale
    ends = tuple(repr(float(end)).removesuffix(".0") for end in criterion.range)
    return ScoreScale(ends, ordered=True, range=criterion.scale.range)


def reading_of(criterion: Criterion) -> list[Any]:
    """What decides how the criterion's value is read from a reply."""
    if criterion.range is None:
        return [criterion.scale.labels, criterion.pattern, criterion.swapped]
    return [{"range": criterion.range}, criterion.pattern, bool(criterion.swap)]
