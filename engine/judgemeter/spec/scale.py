"""A criterion's scale: its labels, their order and their values."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Weights = Literal["none", "linear", "quadratic"]

MAX_LABELS = 256

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff"))


def label_text(label: object) -> str:
    """How a label from TOML, JSON or Python is spelled in the label table."""
    return str(label).lower() if isinstance(label, bool) else str(label)


def label_number(text: str) -> float | None:
    """The finite number that `text` spells, if it spells one."""
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text)
    return number if math.isfinite(number) else None


def label_key(text: str) -> str | float:
    """What two spellings of one label share: case, outer spaces and `7` against `7.0` do not count."""
    plain = unicodedata.normalize("NFKC", text).translate(_INVISIBLE).strip()
    number = label_number(plain)
    return plain.casefold() if number is None else number


@dataclass(frozen=True)
class Scale:
    """The labels of one criterion, in order, spelled as the label table spells them."""

    labels: tuple[str, ...]
    ordered: bool = False
    weights: Weights = "none"
    flag: tuple[str, ...] = ()
    tolerance: float | None = None
    not_applicable: str | None = None

    @cached_property
    def numeric(self) -> bool:
        return bool(self.labels) and all(label_number(label) is not None for label in self.labels)

    @cached_property
    def values(self) -> tuple[float, ...]:
        """Each label's number; for words, its place in the declared order."""
        if self.numeric:
            return tuple(float(label) for label in self.labels)
        return tuple(float(place) for place in range(len(self.labels)))

    @cached_property
    def _spellings(self) -> dict[str | float, str]:
        return {label_key(label): label for label in self.labels}

    def match(self, text: str) -> str | None:
        """The declared label that the whole of `text` spells, or None. Nothing is guessed or clamped."""
        return text if text in self.labels else self._spellings.get(label_key(text))
