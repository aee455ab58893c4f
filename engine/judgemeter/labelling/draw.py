"""Drawing a stratified sample: which stratum an item is in, how many each gives, and which ones."""

import hashlib
import heapq
from collections.abc import Iterable, Mapping

from judgemeter.analysis.panel.sampling import NO_STRATUM
from judgemeter.errors import InputError, did_you_mean
from judgemeter.spec.scale import label_key
from judgemeter.tables.cells import listed

CROSSED = " | "


def shuffled(ids: Iterable[str], seed: str) -> list[str]:
    """An order that depends on the seed and the ids alone: not on the file's order, nor on any library."""
    return sorted(ids, key=lambda item: hashlib.sha256(f"{seed}\0{item}".encode()).digest())


def wanted_shares(
    sizes: Mapping[str, int], chosen: Mapping[str, float], proportional: bool
) -> dict[str, float]:
    """Each stratum's share of the sample. What `chosen` leaves over goes to the rest by their size."""
    if not chosen and not proportional:
        # Items without a value are no group of interest, so they get only their natural share.
        blank = {name: size / sum(sizes.values()) for name, size in sizes.items() if NO_STRATUM in name}
        return {
            name: blank.get(name) or (1 - sum(blank.values())) / (len(sizes) - len(blank)) for name in sizes
        }
    shares: dict[str, float] = {}
    for key, share in chosen.items():
        group = [name for name in sizes if label_key(key) in map(label_key, [name, *name.split(CROSSED)])]
        if not group or shares.keys() & group:
            problem = "overlaps another share" if group else f"is not a stratum ({listed(sizes)})"
            raise InputError(f'--share: "{key}" {problem}.{"" if group else did_you_mean(key, sizes)}')
        shares |= _by_size(share, group, sizes)
    rest, left = [name for name in sizes if name not in shares], 1 - sum(chosen.values())
    if left < -0.011 or (left > 0.011 and not rest):
        raise InputError(f"--share: the shares add up to {1 - left:.0%}. They must make 100% of the sample.")
    return shares | _by_size(max(left, 1e-9), rest, sizes)


def allocate(sizes: Mapping[str, int], shares: Mapping[str, float], size: int) -> dict[str, int]:
    """Whole numbers that sum to `size`, by the method of Sainte-Laguë.

    Every stratum gives at least one item, or the weights could not stand for it, and at most all it has.
    """
    if size < len(sizes):
        raise InputError(
            f"There are {len(sizes):,} strata and only {size:,} items to draw. "
            "Raise --size, or use fewer strata."
        )
    counts = dict.fromkeys(sizes, 1)
    queue = [(1.5 / shares[name], name) for name in sizes if sizes[name] > 1]
    heapq.heapify(queue)
    for _ in range(size - len(sizes)):
        _, name = heapq.heappop(queue)
        counts[name] += 1
        if counts[name] < sizes[name]:
            heapq.heappush(queue, ((counts[name] + 0.5) / shares[name], name))
    return counts


def _by_size(share: float, names: list[str], sizes: Mapping[str, int]) -> dict[str, float]:
    total = sum(sizes[name] for name in names)
    return {name: share * sizes[name] / total for name in names}
