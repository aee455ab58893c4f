"""Labels against a scale, and the scale of labels for which none was declared."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from judgemeter.errors import InputError, excerpt
from judgemeter.results.notice import Notice
from judgemeter.spec.scale import MAX_LABELS, Scale, label_key
from judgemeter.tables.cells import MISSING_WORDS, cell_text, decimal_point, listed

# Below this share, words among numbers are taken for replies that went wrong.
_STRAY_SHARE = 0.2


@dataclass(frozen=True)
class Spellings:
    """The label cells of one criterion."""

    counts: Counter[str] = field(default_factory=Counter)
    # A person's label is never left off the scale as a stray.
    by_people: set[str] = field(default_factory=set)
    # Nor is one whose outcome the file states to be `ok`, even if it reads like a missing value.
    verdicts: set[str] = field(default_factory=set)


def match_label(scale: Scale, text: str) -> str | None:
    """The declared label that a cell spells. A decimal comma is read as a point."""
    return scale.match(text) or scale.match(decimal_point(text))


def is_continuous(words: Collection[str | float]) -> bool:
    """Whether distinct labels look measured and not chosen: many numbers, most of them off any round step."""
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


def infer_scale(criterion: str, seen: Spellings, ordered: bool | None) -> tuple[Scale, list[Notice]]:
    counts = seen.counts
    gaps = [text for text in counts if text not in seen.verdicts and _is_gap(text, counts)]
    spellings: dict[str | float, Counter[str]] = {}
    for text, count in counts.items():
        if text not in gaps:
            spellings.setdefault(label_key(decimal_point(text)), Counter())[text] += count
    spellings.pop("", None)
    if is_continuous(spellings):
        raise continuous_error(f'The criterion "{criterion}"', spellings)
    notices = []
    if gaps:
        message = (
            f"{criterion}: read {listed(gaps)} as no label. "
            "If it is a label, declare the scale with --labels."
        )
        notices.append(Notice("missing_assumed", message))
    numbers = sorted(key for key in spellings if isinstance(key, float))
    words = {key: found for key, found in spellings.items() if isinstance(key, str)}
    spelled = [
        min(found, key=lambda text: (-found[text], text.isupper(), text.swapcase()))
        for _, found in sorted(words.items())
    ]
    if numbers and words:
        strays = sum(found.total() for found in words.values()) < _STRAY_SHARE * sum(counts.values())
        strays = strays and all(
            (seen.by_people | seen.verdicts).isdisjoint(found) for found in words.values()
        )
        fate = "are counted as unparseable" if strays else "make the scale unordered"
        message = (
            f"{criterion}: words among the numbers ({listed(spelled, 5)}) {fate}. "
            "Declare the scale with --labels."
        )
        notices.append(Notice("mixed_labels", message))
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
    if in_order and ordered is None:
        message = (
            f"{criterion}: the labels are numbers ({listed(labels)}), so they are taken as ordered "
            "and kappa has "
            "quadratic weights. If they are only codes, pass --unordered."
        )
        notices.append(Notice("ordered_assumed", message))
    return Scale(labels, ordered=in_order, weights="quadratic" if in_order else "none"), notices


def _is_gap(text: str, others: Collection[str]) -> bool:
    """`none` is also a real label, as in none, minor, major; and `-` is one beside `+`."""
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
