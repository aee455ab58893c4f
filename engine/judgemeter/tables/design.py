"""How a spec says that its items were drawn."""

from judgemeter.spec.model import Spec
from judgemeter.tables.dataset import Design


def spec_design(spec: Spec) -> Design:
    items, pair = spec.items, spec.rubric.pair
    return Design(
        stratum=items.stratum,
        cluster=items.cluster,
        sample_weight=items.sample_weight,
        author=items.author,
        sampled=spec.humans.sampled if spec.humans else None,
        pair=(pair[0], pair[1]) if pair else None,
        swaps={name: criterion.swapped for name, criterion in spec.criteria.items() if criterion.swap},
    )
