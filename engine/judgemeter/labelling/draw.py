"""Drawing a stratified sample: how many items each stratum gives, and which ones."""

import hashlib
import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from judgemeter.analysis.panel.sampling import NO_STRATUM
from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.notice import Notice
from judgemeter.results.sample import SampleStratum
from judgemeter.sources.options import as_list
from judgemeter.spec.scale import label_key, label_number
from judgemeter.tables.cells import listed

# Joins the values in the name of a stratum that crosses several fields.
CROSSED = " | "


class Draw(NamedTuple):
    # The stratum of each item that was drawn, by id.
    items: dict[str, str]
    strata: dict[str, SampleStratum]
    warnings: list[Notice]
    held_out: frozenset[str] = frozenset()


def draw(strata: dict[str, str], size: int, seed: int, chosen: dict[str, float], proportional: bool) -> Draw:
    """Draw `size` of the items in `strata`, which gives each id's stratum. `chosen` are the user's shares."""
    members: dict[str, list[str]] = {}
    for item in shuffled(strata, f"sample {seed}"):
        members.setdefault(strata[item], []).append(item)
    sizes = {name: len(members[name]) for name in sorted(members)}
    shares = _wanted_shares(sizes, chosen, proportional)
    counts = _allocate(sizes, shares, size)
    warnings = []
    if short := listed(name for name in sizes if sizes[name] + 1 <= shares[name] * size):
        message = f"These strata are too small for their share, so all their items were drawn: {short}."
        warnings.append(Notice("stratum_exhausted", f"{message} The other strata make up the size."))
    if thin := listed(name for name in sizes if counts[name] == 1 < sizes[name]):
        message = f"Only one item was drawn from each of these strata, so intervals will be wide: {thin}."
        warnings.append(Notice("stratum_thin", f"{message} Raise --size."))
    return Draw(
        {item: name for name in sizes for item in members[name][: counts[name]]},
        {name: SampleStratum(sizes[name], counts[name], sizes[name] / counts[name]) for name in sizes},
        warnings,
    )


def with_held_out(drawn: Draw, share: float, seed: int) -> Draw:
    """Sets aside this share of each stratum, and at least one item, so that the part covers every stratum."""
    if not 0 < share < 1:
        raise InputError(f"--held-out is {share:g}. Give a share above 0 and below 1, such as 0.3.")
    sizes = {name: stratum.drawn for name, stratum in drawn.strata.items()}
    left = _allocate(sizes, sizes, max(round(share * len(drawn.items)), len(sizes)))
    held = set()
    for item in shuffled(drawn.items, f"held out {seed}"):
        if left[drawn.items[item]]:
            left[drawn.items[item]] -= 1
            held.add(item)
    return drawn._replace(held_out=frozenset(held))


def parse_shares(share: Mapping[str, float] | Sequence[str] | str | None) -> dict[str, float]:
    entries = [f"{k}={v}" for k, v in share.items()] if isinstance(share, Mapping) else as_list(share)
    shares = {}
    for entry in entries:
        name, _, text = (part.strip() for part in entry.rpartition("="))
        shares[name] = (label_number(text.removesuffix("%")) or 0) / (100 if text.endswith("%") else 1)
        if not name or not 0 < shares[name] <= 1:
            raise InputError(
                f'--share "{entry}": write a stratum and a share above 0, as in fail=0.4 or fail=40%.'
            )
    return shares


def shuffled(ids: Iterable[str], seed: str) -> list[str]:
    """An order that depends on the seed and the ids alone: not on the file's order, nor on any library."""
    return sorted(ids, key=lambda item: hashlib.sha256(f"{seed}\0{item}".encode()).digest())


def _wanted_shares(sizes: dict[str, int], chosen: dict[str, float], proportional: bool) -> dict[str, float]:
    """Each stratum's share of the sample. Strata not in `chosen` split the remainder by their size."""
    if not chosen and not proportional:
        # Items without a value get only their share of the population, and not an equal one.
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


def _allocate(sizes: Mapping[str, int], shares: Mapping[str, float], size: int) -> dict[str, int]:
    """How many items each stratum gives, by the method of Sainte-Laguë. The counts sum to `size`.

    Every stratum gives at least one item, since weights cannot represent a stratum that has none.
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
