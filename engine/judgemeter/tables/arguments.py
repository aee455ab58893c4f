"""Arguments that the command line gives as text and Python gives as values."""

from collections.abc import Sequence
from typing import Any

from judgemeter.errors import InputError
from judgemeter.spec.scale import label_number


def as_list(value: Any) -> list[Any]:
    """An argument that may be absent, one value or several."""
    if value is None:
        return []
    return [value] if isinstance(value, str | int | float) else list(value)


def bin_cuts(bins: Sequence[float] | str | None) -> list[float]:
    texts = bins.split(",") if isinstance(bins, str) else list(map(str, as_list(bins)))
    cuts = [cut for text in texts if (cut := label_number(text.strip())) is not None]
    if len(cuts) != len(texts) or cuts != sorted(set(cuts)):
        raise InputError("--bins takes rising numbers, such as 5,7.")
    return cuts
