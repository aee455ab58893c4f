"""Matches labels to a scale, and infers a scale where none was declared."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from judgemeter.errors import InputError, excerpt
from judgemeter.spec.scale import MAX_LABELS, Scale, label_key
from judgemeter.tables.cells import MISSING_WORDS, cell_text, decimal_point, listed
from judgemeter.tables.facts import ScaleAssumed
from judgemeter.tables.labels.odd_cells import is_continuous, is_list, is_long_float, is_sheet_error, tidied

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
    """The declared label that a cell spells. A decimal comma is read as a point, and `pass.` as `pass`."""
    return scale.match(text) or scale.match(decimal_point(tidied(text)))


def continuous_error(what: str, words: Collection[str | float]) -> InputError:
    some = listed([cell_text(word) for word in words][:3])
    return InputError(
        f"{what} holds a continuous score ({len(words):,} different values, such as {some}), and agreement "
        f"needs a scale of at most {MAX_LABELS} steps. "
        "Name each rater of scores with --score RATER, or declare every step with --labels."
    )


def infer_scale(criterion: str, seen: Spellings, ordered: bool | None) -> tuple[Scale, ScaleAssumed]:
    counts = seen.counts
    gaps = [text for text in counts if text not in seen.verdicts and _means_missing(text, counts)]
    spellings: dict[str | float, Counter[str]] = {}
    keys = {text: label_key(decimal_point(text)) for text in counts if text not in gaps}
    present = set(keys.values())
    for text, key in keys.items():
        tidy = label_key(decimal_point(tidied(text)))
        if tidy != key and (tidy in present or isinstance(tidy, float)):
            spellings.setdefault(tidy, Counter())[tidied(text)] += counts[text]
        else:
            spellings.setdefault(key, Counter())[text] += counts[text]
    spellings.pop("", None)
    tally = {key: found.total() for key, found in spellings.items()}
    if is_continuous(tally):
        raise continuous_error(f'The criterion "{criterion}"', spellings)
    odd = [key for key in _odd_values(tally, ordered) if seen.verdicts.isdisjoint(spellings[key])]
    not_labels = tuple(text for key in odd for text in spellings.pop(key))
    if not_labels and not spellings:
        raise InputError(
            f'The criterion "{criterion}" has no labels, only cells such as "{excerpt(not_labels[0], 40)}". '
            "Give one label in each cell, or name another column with --label-column."
        )
    numbers = sorted(key for key in spellings if isinstance(key, float))
    words = {key: found for key, found in spellings.items() if isinstance(key, str)}
    spelled = [
        min(found, key=lambda text: (-found[text], text.isupper(), text.swapcase()))
        for _, found in sorted(words.items())
    ]
    mixed = tuple(spelled) if numbers else ()
    if mixed:
        strays = sum(found.total() for found in words.values()) < _STRAY_SHARE * sum(counts.values())
        # A person's word would turn an ordered scale into an unordered one, so it is refused with its row.
        ordinal = len(numbers) > 2 and ordered is not False
        meant = seen.verdicts if ordinal else seen.by_people | seen.verdicts
        strays = strays and all(meant.isdisjoint(found) for found in words.values())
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
    assumed = ScaleAssumed(criterion, labels, in_order and ordered is None, tuple(gaps), mixed, not_labels)
    return Scale(labels, ordered=in_order, weights="quadratic" if in_order else "none"), assumed


def _odd_values(tally: dict[str | float, int], ordered: bool | None) -> list[str | float]:
    """The values that are no labels: errors, lists, long floats, and rare marks or numbers among words."""
    total = sum(tally.values())
    rare = max(total >= 20, 0.02 * total)
    numbers = sum(count for key, count in tally.items() if isinstance(key, float))

    def is_odd(key: str | float) -> bool:
        if isinstance(key, float):
            return is_long_float(key) or (numbers <= rare and ordered is not False)
        marks = key.isascii() and not any(map(str.isalnum, key.strip("?")))
        doubted = key.endswith("?") and label_key(key.rstrip("?")) in tally
        return is_sheet_error(key.upper()) or is_list(key) or ((marks or doubted) and tally[key] <= rare)

    return list(filter(is_odd, tally))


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
