"""Works out which labels of a pairwise criterion favour the first response, and which the second."""

import numpy as np
from numpy.typing import NDArray

from judgemeter.analysis.panel.panel import Panel
from judgemeter.spec.scale import names_first_slot

FIRST, NEITHER, SECOND = 1, 0, -1


def sides(panel: Panel) -> NDArray[np.int8] | None:
    """FIRST, SECOND or NEITHER for each label, or None where that cannot be told.

    Of two labels that swap, the one whose name says so (A, 1, first, left) is the first, or else the one
    that the scale lists first. Without a declared swap, the scale must have just two labels apart from ties.
    """
    labels = panel.scale.labels
    swaps = panel.swaps
    if not swaps:
        rivals = [label for label in labels if label not in (*panel.scale.ties, panel.scale.not_applicable)]
        if len(rivals) != 2 or not (names_first_slot(*rivals) or names_first_slot(*reversed(rivals))):
            return None
        swaps = dict(zip(rivals, reversed(rivals), strict=True))
    side = np.zeros(len(labels), np.int8)
    for code, label in enumerate(labels):
        other = swaps.get(label, label)
        if other != label and not side[code]:
            side[code] = SECOND if names_first_slot(other, label) else FIRST
            side[labels.index(other)] = -side[code]
    return side
