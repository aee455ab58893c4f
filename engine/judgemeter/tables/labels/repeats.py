"""Finds rows that repeat an item, rater, criterion, trial and order."""

from collections.abc import Callable, Sequence

import numpy as np

from judgemeter.errors import InputError
from judgemeter.tables.coded import Coded, Mask, first_true


def without_repeats(keys: Sequence[Coded], label: Coded, conflict: Callable[[int, int], InputError]) -> Mask:
    """The rows to keep: for each key the first with a label, else the first.

    If two rows give one key different labels, raises the error that `conflict` builds from them.
    """
    key, room = np.zeros(len(label.codes), np.int64), 1
    for column in keys:
        if room * len(column.values) >= 1 << 62:
            key, room = np.unique(key, return_inverse=True)[1], len(key)
        key *= len(column.values)
        key += column.codes
        room *= len(column.values)
    keep = np.ones(len(key), np.bool_)
    ranked = np.sort(key)
    repeated = ranked[1:][ranked[1:] == ranked[:-1]]
    if not len(repeated):
        return keep
    rows = np.flatnonzero(np.isin(key, repeated))
    filled = label.filled()
    rows = rows[np.lexsort((~filled[rows], key[rows]))]
    earlier, later = rows[:-1], rows[1:]
    same = key[earlier] == key[later]
    clash = first_true(same & filled[later] & (label.codes[earlier] != label.codes[later]))
    if clash is not None:
        raise conflict(int(earlier[clash]), int(later[clash]))
    keep[later[same]] = False
    return keep
