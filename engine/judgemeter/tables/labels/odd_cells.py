"""Cells that are not labels as they stand: errors of a spreadsheet, lists, stray marks and long floats."""

import re
from collections.abc import Mapping

from judgemeter.spec.scale import MAX_LABELS, label_number

_SHEET_ERROR = re.compile(
    r"#(DIV/0|REF|VALUE|NUM|NULL|SPILL|CALC|ERROR|[A-Z]{3,12})[!?]|E(rr|RR):\d{3}|#{4,}"
)
_LIST = re.compile(r"""\[\s*(["'{].*|(-?\d|true|false|null|none).*,.*)?\]|\{\s*["'].*\}""", re.I | re.S)
_WRAPPED = re.compile(r"""(\*\*|["'`])(.+)\1""")


def is_sheet_error(text: str) -> bool:
    return _SHEET_ERROR.fullmatch(text) is not None


def is_list(text: str) -> bool:
    """Whether a cell holds a list or an object, as JSON or Python writes it."""
    return _LIST.fullmatch(text) is not None


def tidied(text: str) -> str:
    """A label without the quotes around it or the stop after it, and `0.3` for `0.30000000000000004`."""
    bare = text.rstrip(".,;:!\N{IDEOGRAPHIC FULL STOP} ")
    if wrapped := _WRAPPED.fullmatch(bare):
        bare = wrapped[2].rstrip(".")
    number = label_number(bare) if len(bare) > 9 and "." in bare else None
    if number is not None and abs(number - round(number, 3)) <= 1e-7 * abs(number) < 1e-4:
        return str(round(number, 3))
    return bare or text


def is_long_float(word: str | float) -> bool:
    return isinstance(word, float) and word != round(word, 6)


def is_numeric(words: Mapping[str | float, int], share: float = 0.8) -> bool:
    """Whether more than `share` of the cells, given as values with their counts, are numbers."""
    return sum(n for word, n in words.items() if isinstance(word, float)) > share * sum(words.values())


def is_continuous(words: Mapping[str | float, int]) -> bool:
    """Whether values, given with their counts, are plainly a continuous score and not a scale of labels.

    They are if there are too many for a scale, if many have long fractions, or if most lie off the
    multiples of 0.05 and they seldom repeat. This is the only place that decides it.
    """
    numbers = [word for word in words if isinstance(word, float)]
    cells = sum(words[number] for number in numbers)
    if len(numbers) < 0.9 * len(words) and cells < 0.9 * sum(words.values()):
        return False
    long = sum(words[number] for number in numbers if is_long_float(number))
    fine = sum(abs(number) < 1e9 and abs(number * 20 - round(number * 20)) > 1e-6 for number in numbers)
    many = len(numbers) > 20 or len(numbers) > max(7, cells / 2)
    return len(numbers) > MAX_LABELS or long > max(1, 0.1 * cells) or (many and fine > len(numbers) / 2)
