"""How much does the rate depend on the judge, and what is their agreement made of?"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np

import judgemeter_stats as stats
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.sampling import Index
from judgemeter.results.audit import Consensus, Contradiction, Swing, Unanimity
from judgemeter.spec.scale import LabelCodes, Mask

MOST_CONTRADICTIONS = 10
# Without an order or a flag, contradictions are sought among this many of the commonest labels.
_COMMONEST = 5


def consensus(panel: Panel) -> Consensus | None:
    """Of two or more judges, on the items that all of them scored. Fallback judges are no part of it."""
    judges = panel.primaries
    if len(judges) < 2:
        return None
    votes = panel.matrix(judges)
    common = panel.scored_by_all(judges)
    counted = _count(panel, votes, common)
    chance = counted.by_chance
    found = Consensus(
        judges=judges,
        n=counted.n,
        union=int((votes >= 0).any(axis=1).sum()),
        unanimous=counted.unanimous,
        unanimous_by_chance=chance.unanimous if chance else None,
        unanimous_by_label=dict(zip(panel.scale.labels, counted.unanimous_by_label, strict=True)),
        contradictions=_contradictions(panel, votes[common]),
        applicable=_where_applicable(panel, votes),
    )
    if not panel.scale.flag:
        return found
    flags, weights = flag_votes(panel), panel.sampling
    rates = {
        judge: weights.average(panel.scale.flags(panel.codes[judge])[common], common) or 0.0
        for judge in judges
    }
    return replace(
        found,
        at_least=counted.votes.at_least,
        at_least_rates=tuple(panel.rate(flags > fewer, common) for fewer in range(len(judges))),
        all_over_any=counted.votes.all_over_any,
        unanimous_among_flagged=counted.unanimous_among_flagged,
        unanimous_among_flagged_by_chance=chance.unanimous_among_flagged if chance else None,
        flag_rates=rates if counted.n else None,
        swing=_swing(rates) if counted.n else None,
    )


def flag_votes(panel: Panel) -> Index:
    """How many judges flag each item."""
    return np.asarray(panel.scale.flags(panel.matrix(panel.primaries)).sum(axis=1))


def _count(panel: Panel, votes: LabelCodes, items: Mask) -> stats.Consensus:
    return stats.consensus(
        votes[items],
        flag=np.flatnonzero(panel.scale.flagged).tolist(),
        labels=panel.stats_labels,
        sample_weight=panel.sampling.weights_of(items),
    )


def _where_applicable(panel: Panel, votes: LabelCodes) -> Unanimity | None:
    """On the items that no judge called not applicable."""
    if panel.scale.not_applicable is None:
        return None
    counted = _count(panel, votes, np.asarray(panel.scale.applicable(votes).all(axis=1)))
    return Unanimity(counted.n, counted.unanimous, counted.by_chance.unanimous if counted.by_chance else None)


def _swing(rates: dict[str, float]) -> Swing:
    ranked = sorted(rates, key=lambda judge: rates[judge])
    low, high = rates[ranked[0]], rates[ranked[-1]]
    return Swing(ranked[0], ranked[-1], high - low, high / low if low else None)


def _contradictions(panel: Panel, votes: LabelCodes) -> tuple[Contradiction, ...]:
    judges, labels, found = panel.primaries, panel.scale.labels, []
    for one, other in _opposites(panel, votes):
        met = (votes == one).T.astype(float) @ (votes == other).astype(float)
        for cell in np.argsort(-met, axis=None, kind="stable")[:MOST_CONTRADICTIONS].tolist():
            a, b = divmod(cell, len(judges))
            if count := int(met[a, b]):
                found.append(
                    Contradiction(judges[a], labels[one], judges[b], labels[other], count, len(votes))
                )
    return tuple(sorted(found, key=lambda each: -each.count)[:MOST_CONTRADICTIONS])


def _opposites(panel: Panel, votes: LabelCodes) -> Iterator[tuple[int, int]]:
    """The ends of an ordered scale; else each flag against the commonest other label; else any two labels."""
    scale = panel.scale
    counts = np.bincount(votes.ravel(), minlength=len(scale.labels))
    used = [code for code in np.argsort(-counts, kind="stable").tolist() if counts[code]]
    used = [code for code in used if scale.labels[code] != scale.not_applicable]
    firm = [code for code in used if not scale.is_hedge(scale.labels[code])]
    if len(used) < 2:
        return
    if scale.ordered:
        yield max(used, key=scale.values.__getitem__), min(used, key=scale.values.__getitem__)
    elif scale.flag:
        flags = [code for code in used if scale.flagged[code]]
        yield from product(flags, [code for code in firm if code not in flags][:1])
    else:
        yield from combinations(firm[:_COMMONEST], 2)
