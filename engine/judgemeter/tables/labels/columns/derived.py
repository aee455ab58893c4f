"""Finds a column that only repeats the other raters' majority, and so is no rater."""

import numpy as np

from judgemeter.tables.cells import find_name
from judgemeter.tables.coded import Coded
from judgemeter.tables.labels.columns import names
from judgemeter.tables.labels.context import ReadContext

# A rater may side with the majority in fewer disputes than this by skill alone.
_ENOUGH_DISPUTES = 30
_ROWS_CHECKED = 5000


def without_majority(found: list[str], columns: dict[str, Coded], context: ReadContext) -> list[str]:
    """Drop the one column that is not named as a rater, if it holds the majority's label in every row."""
    others = [name for name in found if not (names.names_rater(name) or find_name(context.people, name))]
    if len(others) != 1 or len(found) < 4:
        return found
    raters = [name for name in found if name not in others]
    cells = Coded.joined([columns[name].take(_first_rows(columns[name])) for name in (*others, *raters)])
    codes, filled = cells.codes.reshape(len(found), -1), cells.filled().reshape(len(found), -1)
    votes = filled[1:].sum(axis=0)
    agreeing = (filled[1:] & (codes[1:] == codes[0])).sum(axis=0)
    disputes = int((filled[0] & (agreeing < votes)).sum())
    outvoted = filled[0] & (2 * agreeing < votes)
    return raters if disputes >= _ENOUGH_DISPUTES and not outvoted.any() else found


def _first_rows(column: Coded) -> np.ndarray:
    return np.arange(min(len(column.codes), _ROWS_CHECKED))
