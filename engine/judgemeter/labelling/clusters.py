"""Draws single items or whole clusters, such as every system's answer to one prompt."""

from collections import Counter

from judgemeter.errors import InputError, did_you_mean
from judgemeter.labelling.draw import Draw, draw, with_held_out
from judgemeter.results.sample import SampleStratum
from judgemeter.tables.cells import cell_text, flatten, listed
from judgemeter.tables.formats.records import TableLike, name_of
from judgemeter.tables.items.read import field_of, read_items


def read_clusters(source: TableLike, id_field: str | None, field: str) -> dict[str, str]:
    """The cluster of each item that names one, by id."""
    clusters: dict[str, str] = {}
    fields: list[str] = []
    for batch in read_items(source, id_field):
        fields = fields or [*flatten(batch.rows[0])]
        names = (cell_text(field_of(row, field)).strip() for row in batch.rows)
        clusters |= {item: name for item, name in zip(batch.ids, names, strict=True) if name}
    if not clusters:
        hint = did_you_mean(field, fields) or f" They have: {listed(fields)}."
        raise InputError(f'--cluster: no item of {name_of(source)} has a field "{field}".{hint}')
    return clusters


def draw_items(
    strata: dict[str, str],
    clusters: dict[str, str],
    size: int,
    seed: int,
    chosen: dict[str, float],
    proportional: bool,
    held_out: float | None,
) -> Draw:
    """Draws as many clusters as hold about `size` items. An item without a cluster is one of its own.

    A cluster whose items lie in several strata is in a stratum that names them all, such as "fail + pass".
    """
    members: dict[str, list[str]] = {}
    for item in strata:
        members.setdefault(f"\0{clusters[item]}" if item in clusters else item, []).append(item)
    kinds = {name: " + ".join(sorted({strata[item] for item in own})) for name, own in members.items()}
    drawn = draw(kinds, max(round(size * len(members) / len(strata)), 1), seed, chosen, proportional)
    if held_out is not None:
        drawn = with_held_out(drawn, held_out, seed)
    items = {item: kind for name, kind in drawn.items.items() for item in members[name]}
    sizes = Counter(kinds[name] for name, own in members.items() for _ in own)
    counts = Counter(items.values())
    # Counting items and not clusters makes the weights add up to the population, as later rounds expect.
    return drawn._replace(
        items=items,
        strata={k: SampleStratum(sizes[k], counts[k], sizes[k] / counts[k]) for k in drawn.strata},
        held_out=frozenset(item for name in drawn.held_out for item in members[name]),
    )
