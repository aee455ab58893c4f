"""Tells a spreadsheet's row of totals from an item that happens to be called "total"."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import decimal_point

_WORD = re.compile(r"((grand |sub-? ?)?totals?|sum|mean|average|avg)\s*:?", re.IGNORECASE)
_MOST_VALUES = 200


def says_total(text: str) -> bool:
    return _WORD.fullmatch(text.strip()) is not None


@dataclass
class Above:
    """What one column holds above the row in question."""

    rows: int = 0
    texts: int = 0
    numbers: int = 0
    total: float = 0.0
    values: set[float] = field(default_factory=set)

    def add(self, cells: Iterable[str]) -> "Above":
        for cell in cells:
            self.rows += 1
            if (number := _number(cell)) is None:
                self.texts += bool(cell.strip())
                continue
            self.numbers += 1
            self.total += number
            if len(self.values) < _MOST_VALUES:
                self.values.add(number)
        return self

    def is_off_scale(self, cell: str) -> bool:
        """Whether the cell's number is far above the column's, or a fraction among whole numbers."""
        number = _number(cell)
        if number is None or len(self.values) >= _MOST_VALUES:
            return False
        fraction = not number.is_integer() and all(value.is_integer() for value in self.values)
        return fraction or number > 2 * max(self.values) + 1

    def adds_up_to(self, cell: str) -> bool:
        """Whether the cell is the column's sum or mean, to as many decimals as it shows."""
        number = _number(cell)
        if number is None or self.numbers < 2:
            return False
        decimals = len(decimal_point(cell.strip()).partition(".")[2])
        slack = 0.51 * 10.0**-decimals if decimals else 0
        figures = (self.total, self.total / self.numbers)
        return any(math.isclose(number, figure, abs_tol=slack) for figure in figures)


def is_summary(cells: Iterable[tuple[str, Above | Iterable[str]]]) -> bool:
    """Whether a row that is called a total is one. Takes each of its other cells, with the column above it.

    An item has text where the other items do. A summary has gaps or counts there, or its numbers add up.
    """
    row = [(cell.strip(), above if isinstance(above, Above) else Above().add(above)) for cell, above in cells]
    worded = [cell for cell, above in row if above.texts > above.rows / 2]
    if any(re.search(r"[^\W\d_]", cell) and not says_total(cell) for cell in worded):
        return False
    numbers = [(cell, above) for cell, above in row if above.numbers > above.texts and cell]
    if numbers and all(above.adds_up_to(cell) for cell, above in numbers):
        return True
    if not numbers or (worded and not any(worded)):
        return bool(row)
    # A count below a column of ratings is no rating.
    return not worded and any(above.is_off_scale(cell) for cell, above in numbers)


def _number(cell: str) -> float | None:
    text = cell.strip().strip("$€£%")
    return label_number(
        text.replace(",", "") if re.fullmatch(r"\d+(,\d{3})+(\.\d+)?", text) else decimal_point(text)
    )
