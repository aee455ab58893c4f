"""Strata formed by cutting a numeric column into bins."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from judgemeter.analysis.panel.sampling import NO_STRATUM
from judgemeter.errors import InputError, excerpt
from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import cell_text, decimal_point


def bin_cuts(bins: Sequence[float] | str | None) -> list[float]:
    texts = bins.split(",") if isinstance(bins, str) else [] if bins is None else [*map(str, np.ravel(bins))]
    cuts = [cut for text in texts if (cut := label_number(text.strip())) is not None]
    if len(cuts) != len(texts) or cuts != sorted(set(cuts)):
        raise InputError("--bins takes rising numbers, such as 5,7.")
    return cuts


def bin_name(text: str, cuts: Sequence[float]) -> str:
    """Each cut starts a bin: 5 and 7 give `<5`, `5 to <7` and `7+`."""
    if not text:
        return NO_STRATUM
    number = label_number(decimal_point(text).strip())
    if number is None:
        raise InputError(f'--bins needs numbers, and "{excerpt(text, 40)}" is not one.')
    at, names = bisect_right(cuts, number), [cell_text(cut) for cut in cuts]
    if at == len(cuts):
        return f"{names[-1]}+"
    return f"{names[at - 1]} to <{names[at]}" if at else f"<{names[0]}"
