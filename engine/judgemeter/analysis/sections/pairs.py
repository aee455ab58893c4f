"""How far does each rater agree with each other one, and each kind of rater among itself?"""

from collections.abc import Sequence
from itertools import combinations

from judgemeter.analysis.panel.panel import Panel
from judgemeter.results.agreement import Pair
from judgemeter.spec.scale import LabelCodes
from judgemeter_stats import Estimate, krippendorff_alpha

# Up to this many pairs, one that shares no item is listed too, with the reason.
FEW_PAIRS = 66


def compare_pairs(panel: Panel, pairs: Sequence[tuple[str, str]] | None = None) -> tuple[Pair, ...]:
    """Each of `pairs`; by default, every two raters."""
    pairs = list(combinations(panel.kinds, 2)) if pairs is None else pairs
    if len(pairs) > FEW_PAIRS:
        pairs = [pair for pair in pairs if panel.scored_by_all(pair).any()]
    return tuple(compare_pair(panel, a, b) for a, b in pairs)


def compare_pair(panel: Panel, a: str, b: str) -> Pair:
    scale = panel.scale
    table = panel.table(panel.codes[a], panel.codes[b])
    unweighted = table.kappa()
    return Pair(
        a=a,
        b=b,
        n=table.n,
        agreement=table.agreement().value,
        confusion=tuple(map(tuple, table.counts)),
        kappa=unweighted if scale.weights == "none" else table.kappa(scale.weights),
        unweighted_kappa=unweighted,
        within=None if scale.tolerance is None else table.within(scale.tolerance),
    )


def alphas(panel: Panel) -> dict[str, Estimate]:
    """Krippendorff's alpha among the people and among the judges, where there are two or more."""
    found = {}
    if len(panel.humans) > 1:
        found["human"] = alpha(panel, panel.human_codes)
    if len(panel.primaries) > 1:
        found["llm"] = alpha(panel, panel.matrix(panel.primaries))
    return found


def alpha(panel: Panel, ratings: LabelCodes) -> Estimate:
    """Of items x raters: ordinal on an ordered scale, else nominal."""
    items = (ratings >= 0).sum(axis=1) > 1
    return krippendorff_alpha(ratings[items].clip(min=-1), level=panel.scale.level, **panel.options(items))
