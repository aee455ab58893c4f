"""Matches labels to a scale, and infers a scale where none was declared."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from judgemeter.errors import InputError, excerpt
from judgemeter.spec.scale import MAX_LABELS, Scale, label_key
from judgemeter.tables.cells import MISSING_WORDS, cell_text, decimal_point, listed
from judgemeter.tables.facts import ScaleAssumed

# Words among numbers count as unparseable replies if they make up less than this share.
_STRAY_SHARE = 0.2


@dataclass(frozen=True)
class Spellings:
    """The label cells of one criterion."""

    counts: Counter[str] = field(default_factory=Counter)
    # The spellings that people used. These are never dropped as stray words.
    by_people: set[str] = field(default_factory=set)
    # The spellings whose stated outcome is `ok`. These are kept even if they read like a missing value.
    verdicts: set[str] = field(default_factory=set)


def match_label(scale: Scale, text: str) -> str | None:
    """The declared label that a cell spells. A decimal comma is read as a point."""
    return scale.match(text) or scale.match(decimal_point(text))


def is_continuous(words: Collection[str | float]) -> bool:
    """Whether the labels look like a continuous score: many numbers, most not multiples of 0.05."""
    numbers = [word for word in words if isinstance(word, float)]
    if len(numbers) < 0.9 * len(words):
        return False
    fine = sum(abs(number) < 1e9 and abs(number * 20 - round(number * 20)) > 1e-6 for number in numbers)
    return len(numbers) > MAX_LABELS or (len(numbers) > 20 and fine > len(numbers) / 2)


def continuous_error(what: str, words: Collection[str | float]) -> InputError:
    some = listed([cell_text(word) for word in words][:3])
    return InputError(
        f"{what} holds a continuous score ({len(words):,} different values, such as {some}), and agreement "
        f"needs a scale of at most {MAX_LABELS} steps. "
        "Round or bin the scores, or declare every step with --labels."
    )


def infer_scale(criterion: str, seen: Spellings, ordered: bool | None) -> tuple[Scale, ScaleAssumed]:
    counts = seen.counts
    gaps = [text for text in counts if text not in seen.verdicts and _means_missing(text, counts)]
    spellings: dict[str | float, Counter[str]] = {}
    for text, count in counts.items():
        if text not in gaps:
            spellings.setdefault(label_key(decimal_point(text)), Counter())[text] += count
    spellings.pop("", None)
    if is_continuous(spellings):
        raise continuous_error(f'The criterion "{criterion}"', spellings)
    numbers = sorted(key for key in spellings if isinstance(key, float))
    words = {key: found for key, found in spellings.items() if isinstance(key, str)}
    spelled = [
        min(found, key=lambda text: (-found[text], text.isupper(), text.swapcase()))
        for _, found in sorted(words.items())
    ]
    mixed = tuple(spelled) if numbers else ()
    if mixed:
        strays = sum(found.total() for found in words.values()) < _STRAY_SHARE * sum(counts.values())
        strays = strays and all(
            (seen.by_people | seen.verdicts).isdisjoint(found) for found in words.values()
        )
        spelled = [] if strays else spelled
    labels = (*(cell_text(number + 0.0) for number in numbers), *spelled)
    if len(labels) > MAX_LABELS:
        raise InputError(
            f'The criterion "{criterion}" has {len(labels):,} different labels, such as '
            f'"{excerpt(labels[-1], 40)}"; '
            f"the limit is {MAX_LABELS}. "
            "Check which column holds the labels, or declare the scale with --labels."
        )
    in_order = bool(numbers) and not spelled and ordered is not False
    assumed = ScaleAssumed(criterion, labels, in_order and ordered is None, tuple(gaps), mixed)
    return Scale(labels, ordered=in_order, weights="quadratic" if in_order else "none"), assumed


def _means_missing(text: str, others: Collection[str]) -> bool:
    """Whether a cell means no label. `none` may be a label, as in none, minor, major; so may `-` and `+`."""
    word = text.casefold()
    if word == "-" and "+" in others:
        return False
    if word not in ("none", "nil"):
        return word in MISSING_WORDS
    words = [
        o
        for o in others
        if o.casefold() not in MISSING_WORDS and isinstance(label_key(decimal_point(o)), str)
    ]
    return not words or (text == "None" and all(not o.istitle() or o in ("True", "False") for o in words))
