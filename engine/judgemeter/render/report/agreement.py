"""The report's raters, pairs and confusion matrices."""

from collections.abc import Iterator, Sequence
from statistics import fmean, median

from judgemeter.render.blocks import Block, Grid, Heading, Paragraph, Table, table
from judgemeter.render.report.rows import FEW, MOST_ROWS, cell, featured, left_out, plain, reasons
from judgemeter.results.agreement import Pair, Rater
from judgemeter.results.report import CriterionReport
from judgemeter.results.wording import counted, figure, number, percent, with_n

MOST_PAIRS = 15
MOST_PEOPLE = 10
MOST_MATRICES = 6
WIDEST_MATRIX = 12
# A scale of up to this many labels has a column for each in the raters' table.
MOST_SHARES = 5


def raters(part: CriterionReport, full: bool) -> Iterator[Block]:
    people = {name: rater for name, rater in part.raters.items() if rater.kind == "human"}
    judges = {name: rater for name, rater in part.raters.items() if name not in people}
    if len(people) > MOST_PEOPLE and not full:
        people = {f"all {len(people):,} people": _pooled(list(people.values()))}
    figures = any(rater.flag_rate or rater.mean for rater in part.raters.values())
    # Many judges against people have a row each in that table, so bare label shares are summed here.
    if len(judges) > MOST_PEOPLE and part.calibration and not (full or figures):
        judges = {f"all {len(judges):,} judges": _pooled(list(judges.values()))}
    nearness = _mean_kappas(part) if len(judges) > MOST_PEOPLE else {}
    names = sorted(judges, key=lambda name: -nearness.get(name, -2))[: None if full else MOST_ROWS]
    shown = people | {name: judges[name] for name in names}
    figures = figures and any(rater.flag_rate or rater.mean for rater in shown.values())
    shares = part.labels if len(part.labels) <= MOST_SHARES and (full or not figures) else ()
    mixed = len(set(map(_kind, shown.values()))) > 1
    rows = [
        [
            name,
            _kind(rater) if mixed else "",
            f"{rater.scored:,} of {rater.total:,}",
            cell(rater.flag_rate, percent),
            cell(rater.mean),
            *(percent(rater.counts[label] / rater.scored) if rater.scored else "-" for label in shares),
            plain(nearness.get(name)),
        ]
        for name, rater in shown.items()
    ]
    yield Heading("Raters")
    yield table(["rater", "kind", "scored", "flagged", "mean", *shares, "mean kappa"], rows, names=2)
    yield from left_out(len(judges) - len(names), "judges")


def _kind(rater: Rater) -> str:
    return "human" if rater.kind == "human" else "fallback" if rater.fallback_for else "judge"


def _pooled(group: Sequence[Rater]) -> Rater:
    counts = {label: sum(rater.counts[label] for rater in group) for label in group[0].counts}
    return Rater(group[0].kind, sum(counts.values()), sum(rater.total for rater in group), {}, counts)


def _mean_kappas(part: CriterionReport) -> dict[str, float]:
    """Each rater's mean kappa with the others."""
    kappas: dict[str, list[float]] = {}
    for pair in part.pairs or ():
        if pair.kappa.value is not None:
            kappas.setdefault(pair.a, []).append(pair.kappa.value)
            kappas.setdefault(pair.b, []).append(pair.kappa.value)
    return {name: fmean(values) for name, values in kappas.items()}


def pairs(part: CriterionReport, full: bool) -> Iterator[Block]:
    shown = list(part.pairs or ())
    if not shown and not part.alpha:
        return
    yield Heading("Agreement", "" if part.weights == "none" else f"kappa has {part.weights} weights")
    level = "ordinal" if part.ordered else "nominal"
    for kind, alpha in (part.alpha or {}).items():
        who = "people" if kind == "human" else "judges"
        yield Paragraph(f"Krippendorff's alpha ({level}) among {who}: {with_n(alpha)}")
    if len(shown) > MOST_PAIRS and not full:
        ranked = sorted((p for p in shown if p.kappa.value is not None), key=lambda p: -(p.kappa.value or 0))
        middle = figure(median(pair.kappa.value or 0 for pair in ranked) if ranked else None)
        among_people = [p for p in shown if part.raters[p.a].kind == part.raters[p.b].kind == "human"]
        few_people = among_people if len(among_people) <= FEW else []
        ends = [*ranked[:FEW], *ranked[FEW:][-FEW:]]
        yield Paragraph(f"The median kappa of {len(shown):,} pairs is {middle}. The highest and the lowest:")
        shown = ends + [pair for pair in few_people if pair not in ends]
    if shown:
        header = ["rater", "with", "n", "agree", "kappa", "unweighted", f"within {part.tolerance or 0:g}"]
        yield table(header, [_pair_row(pair, part.weights != "none") for pair in shown], names=2)
        yield from reasons(pair.kappa for pair in shown)


def _pair_row(pair: Pair, weighted: bool) -> list[str]:
    unweighted = plain(pair.unweighted_kappa.value, number) if weighted else ""
    agreement = plain(pair.agreement, percent)
    return [
        pair.a,
        pair.b,
        f"{pair.n:,}",
        agreement,
        cell(pair.kappa),
        unweighted,
        plain(pair.within.value, percent) if pair.within else "",
    ]


def confusions(part: CriterionReport, full: bool) -> Iterator[Block]:
    """Each judge against the people's majority, and the pairs as long as they are few."""
    humans = [name for name, rater in part.raters.items() if rater.kind == "human"]
    calibration = part.calibration or {}
    truth = humans[0] if len(humans) == 1 else "people"
    found = [
        (truth, judge, calibration[judge].confusion) for judge in featured(part, list(calibration), full)
    ]
    others = [pair for pair in part.pairs or () if (pair.a, pair.b) not in {entry[:2] for entry in found}]
    if found and not full:
        others = [pair for pair in others if pair.b in humans]
    if full or len(others) <= (FEW if found else MOST_MATRICES):
        found += [(pair.a, pair.b, pair.confusion) for pair in others]
    tables = [confusion_table(part.labels, *entry) for entry in found if any(map(any, entry[2]))]
    tables = [matrix for matrix in tables if full or len(matrix.rows) <= WIDEST_MATRIX]
    if tables:
        majority = f"; people is the majority of {counted(len(humans), 'person', 'people')}"
        yield Heading("Confusion", "rows / columns" + majority * (bool(calibration) and len(humans) > 1))
        yield Grid(tables)


def confusion_table(labels: Sequence[str], a: str, b: str, counts: Sequence[Sequence[int]]) -> Table:
    """On a long scale, labels that neither rater used are left out."""
    used = [i for i in range(len(labels)) if len(labels) <= 5 or any(counts[i]) or any(r[i] for r in counts)]
    rows = [[labels[i], *(f"{counts[i][j]:,}" for j in used)] for i in used]
    return Table(["", *(labels[j] for j in used)], rows, title=f"{a} / {b}")
