"""How often several judges are unanimous or contradict each other, and how their flag rates differ."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np

import judgemeter_stats as stats
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.sampling import Index
from judgemeter.analysis.sections.section import FEW, Inputs, View
from judgemeter.blocks.cells import cell
from judgemeter.blocks.charts import Chart, LegendKey, Point, Scatter, percent_ticks
from judgemeter.blocks.text import Block, Fields, Heading, Paragraph, table
from judgemeter.results.criterion import Consensus, Contradiction, CriterionReport, Finding, Swing, Unanimity
from judgemeter.results.wording import counted, figure, interval, listed, number, percent
from judgemeter.spec.scale import LabelCodes, Mask

MOST_CONTRADICTIONS = 10
# Without an order or a flag, contradictions are sought among this many of the commonest labels.
_COMMONEST = 5
MOST_LEVELS = 7
_MOST_DOTS = 50
_ITEMS_AT_ONCE = 1 << 14


def compute(inputs: Inputs) -> Consensus | None:
    """Needs two or more judges, and uses the items that all scored. Only `peers` count."""
    panel = inputs.panel
    judges = panel.peers
    if len(judges) < 2:
        return None
    union = int((panel.votes(judges) >= 0).any(axis=1).sum())
    common = panel.scored_by_all(judges)
    if panel.codes.members:
        panel, common = panel.take(common), common[common]
    votes = panel.matrix(judges)[common]
    counted = _count(panel, votes, common)
    chance = counted.by_chance
    found = Consensus(
        judges=judges,
        n=counted.n,
        union=union,
        unanimous=counted.unanimous,
        unanimous_by_chance=chance.unanimous if chance else None,
        unanimous_by_label=dict(zip(panel.scale.labels, counted.unanimous_by_label, strict=True)),
        contradictions=_contradictions(panel, votes),
        applicable=_where_applicable(panel, votes, common),
    )
    if not panel.scale.flag:
        return found
    del votes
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
    return np.asarray(panel.scale.flags(panel.votes(panel.peers)).sum(axis=1, dtype=np.int32))


def _count(panel: Panel, votes: LabelCodes, items: Mask) -> stats.Consensus:
    """`votes` has a row for each of `items`."""
    return stats.consensus(
        votes,
        flag=np.flatnonzero(panel.scale.flagged).tolist(),
        labels=panel.stats_labels,
        sample_weight=panel.sampling.weights_of(items),
    )


def _where_applicable(panel: Panel, votes: LabelCodes, common: Mask) -> Unanimity | None:
    """Unanimity on the items that no judge labelled as not applicable."""
    if panel.scale.not_applicable is None:
        return None
    applies, items = panel.scale.applicable(votes).all(axis=1), common.copy()
    items[common] = applies
    counted = _count(panel, votes[applies], items)
    return Unanimity(counted.n, counted.unanimous, counted.by_chance.unanimous if counted.by_chance else None)


def _swing(rates: dict[str, float]) -> Swing:
    ranked = sorted(rates, key=lambda judge: rates[judge])
    low, high = rates[ranked[0]], rates[ranked[-1]]
    return Swing(ranked[0], ranked[-1], high - low, high / low if low else None)


def _contradictions(panel: Panel, votes: LabelCodes) -> tuple[Contradiction, ...]:
    judges, labels, found = panel.peers, panel.scale.labels, []
    many = len(judges) >= MOST_CONTRADICTIONS
    for one, other in _opposites(panel, votes):
        met = np.zeros((len(judges), len(judges)))
        for start in range(0, len(votes), _ITEMS_AT_ONCE):
            part = votes[start : start + _ITEMS_AT_ONCE]
            met += (part == one).T.astype(float) @ (part == other).astype(float)
        # The tenth largest of the rows' maxima spares a sort of every pair of judges.
        places = np.flatnonzero(met >= max(1, np.sort(met.max(axis=1))[-MOST_CONTRADICTIONS:][0] * many))
        for place in places[np.argsort(-met.flat[places], kind="stable")[:MOST_CONTRADICTIONS]].tolist():
            a, b = divmod(place, len(judges))
            count = int(met[a, b])
            found.append(Contradiction(judges[a], labels[one], judges[b], labels[other], count, len(votes)))
    return tuple(sorted(found, key=lambda each: -each.count)[:MOST_CONTRADICTIONS])


def _opposites(panel: Panel, votes: LabelCodes) -> Iterator[tuple[int, int]]:
    """The ends of an ordered scale; else each flag against the commonest other label; else any two labels."""
    scale = panel.scale
    counts = np.sum([np.bincount(own, minlength=len(scale.labels)) for own in votes.T], axis=0)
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


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    consensus = part.consensus
    if consensus is None or not consensus.at_least_rates or not consensus.n:
        return
    rates = [rate.value or 0 for rate in consensus.at_least_rates]
    everyone = "both" if len(rates) == 2 else f"all {len(rates)}"
    message = (
        f"Between {percent(rates[-1])} and {percent(rates[0])} of {part._unit.counted(consensus.n)} "
        f"are flagged {listed(part.flag, 6, 'or')}: by {everyone} judges, or by at least one."
    )
    swing, own = consensus.swing, consensus.flag_rates or {}
    if swing is not None and swing.difference > 0:
        times = f", {number(swing.ratio, 1)} times as many" if swing.ratio and swing.ratio >= 1.05 else ""
        message += (
            f" Alone, {swing.lowest} flags {percent(own[swing.lowest])} and {swing.highest} "
            f"{percent(own[swing.highest])}{times}."
        )
    yield Finding("flag_range", "note", f"{message} The true rate may lie outside this range.")


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    found = part.consensus
    if found is None:
        return
    judges = len(found.judges)
    scope = f"{judges} judges on the {found.n:,} items that all scored, of {found.union:,} that any did"
    yield Heading("Consensus", scope if found.n else "")
    if not found.n:
        silent = [judge for judge in found.judges if not part.raters[judge].scored]
        why = f", because {listed(silent)} gave none" if silent else ""
        yield Paragraph(f"No item has a verdict from every judge{why}. Choose the judges with --rater NAME.")
        return
    if found.at_least and found.at_least_rates:
        levels = list(range(1, judges + 1))
        if judges > MOST_LEVELS and not view.full:
            levels = sorted({1, 2, *(-(-judges * quarter // 4) for quarter in range(1, 5))})
        rows = [
            [
                f"all {k}" if k == judges else f"at least {k}",
                f"{found.at_least[k - 1]:,}",
                cell(found.at_least_rates[k - 1], percent),
            ]
            for k in levels
        ]
        yield table(["flagged by", "items", "rate"], rows)
    yield Fields(list(_unanimity(found, view.full)))


def _unanimity(found: Consensus, full: bool) -> Iterator[tuple[str, str]]:
    def versus(share: float | None, chance: float | None) -> str:
        return f"{figure(share, percent)}, against {figure(chance, percent)} with the labels shuffled"

    if found.all_over_any is not None:
        yield "Flagged by all", f"{percent(found.all_over_any)} of flagged items are flagged by every judge"
    yield "Unanimous", versus(found.unanimous, found.unanimous_by_chance)
    if found.applicable is not None:
        share = versus(found.applicable.unanimous, found.applicable.by_chance)
        yield "Where applicable", f"{share} (n = {found.applicable.n:,})"
    if found.unanimous_among_flagged is not None:
        yield "Among flagged", versus(found.unanimous_among_flagged, found.unanimous_among_flagged_by_chance)
    if total := sum(found.unanimous_by_label.values()):
        commonest = sorted(found.unanimous_by_label.items(), key=lambda entry: -entry[1])[:4]
        yield "Unanimous on", ", ".join(f'"{label}" {percent(n / total)}' for label, n in commonest if n)
    for place, c in enumerate(found.contradictions[: None if full else FEW]):
        text = f'{c.a} "{c.a_label}" where {c.b} "{c.b_label}": {counted(c.count, "item")}'
        yield "" if place else "Contradictions", text


def plots(part: CriterionReport, view: View) -> Iterator[Chart]:
    band = part.consensus.at_least_rates if part.consensus else None
    if not band or band[0].value is None or band[-1].value is None:
        return
    dots = [Point(k, rate, f"at least {k}: {interval(rate, percent)}") for k, rate in enumerate(band, 1)]
    dots = [*dots[: -1 : -(-len(dots) // _MOST_DOTS)], dots[-1]]
    low, high = band[-1].value, band[0].value
    yield Scatter(
        "The consensus band",
        dots,
        x_axis="flagged by at least this many judges",
        y_axis="share of items",
        y_ticks=percent_ticks,
        lines=[dots],
        band=(low, high),
        whole=True,
        legend=[LegendKey("blue", f"from {percent(low)} by every judge to {percent(high)} by any", "band")],
    )
