"""The plots of a report. Each function yields none where the data does not support it."""

from collections.abc import Iterator, Mapping
from functools import partial
from statistics import fmean

from judgemeter.render.blocks import Table
from judgemeter.render.html.charts import Guide, Mark, Point, intervals, percent_ticks, points, shares
from judgemeter.render.html.heat_map import MOST_WRITTEN, Cell, heat_map
from judgemeter.render.html.svg import SERIES, Key, Plot
from judgemeter.render.report.agreement import MOST_PEOPLE
from judgemeter.render.report.calibration import MOST_STRATA
from judgemeter.render.report.rows import MOST_ROWS, best_first, featured
from judgemeter.results.report import CriterionReport
from judgemeter.results.wording import counted, figure, interval, percent, with_n
from judgemeter_stats import Estimate

MOST_IN_MATRIX = 40
MOST_PAIRS = 3

rates = partial(intervals, spell=percent, ticks=percent_ticks, spans=(0, 0.01))


def first_of(shown: int, total: int, what: str) -> str:
    return f"Showing {shown:,} of {total:,} {what}." if shown < total else ""


def against_ceiling(part: CriterionReport) -> Iterator[Plot]:
    calibration, ceiling = part.calibration, part.ceiling
    if not calibration:
        return
    judges = best_first(part, list(calibration))[:MOST_ROWS]
    guide = None
    if ceiling is not None and ceiling.value is not None:
        guide = Guide("the ceiling: one person with another", ceiling.value, ceiling.low, ceiling.high)
    yield intervals(
        "Kappa with people" + ", against the ceiling" * (guide is not None),
        [(judge, [Mark(calibration[judge].kappa)]) for judge in judges],
        axis="kappa",
        guide=guide,
        legend=[Key("blue", "a judge with one person")],
        note=first_of(len(judges), len(calibration), "judges"),
    )


def scores(part: CriterionReport) -> Iterator[Plot]:
    """Each rater's flag rate, or else mean, or else share of each label. A crowd is left out."""
    raters = {name: rater for name, rater in part.raters.items() if rater.scored}
    if sum(rater.kind == "human" for rater in raters.values()) > MOST_PEOPLE:
        raters = {name: rater for name, rater in raters.items() if rater.kind != "human"}
    if not 1 < len(raters) <= (MOST_PEOPLE if part.calibration else MOST_ROWS):
        return
    marks = {
        name: Mark(estimate, "green" if rater.kind == "human" else "blue")
        for name, rater in raters.items()
        if (estimate := rater.flag_rate or rater.mean) is not None
    }
    rows, legend = [(name, [mark]) for name, mark in marks.items()], []
    if len(rows) > MOST_PEOPLE:
        rows.sort(key=lambda row: -(row[1][0].estimate.value or 0))
    if len({mark.colour for mark in marks.values()}) > 1:
        legend = [Key("green", "people"), Key("blue", "judges")]
    note = "Each is on that rater's own items." * (len({rater.total for rater in raters.values()}) > 1)
    if marks and part.flag:
        yield rates("Share flagged", rows, axis="flag rate", legend=legend, note=note)
    elif marks:
        yield intervals("Mean label", rows, axis="mean", spans=(), legend=legend, note=note)
    elif len(part.labels) <= len(SERIES):
        bars = {name: [r.counts[label] / r.scored for label in part.labels] for name, r in raters.items()}
        yield shares("Labels given", bars, list(map(Key, SERIES, part.labels)), axis="share of scored items")


def between_raters(part: CriterionReport, floor: float) -> Iterator[Plot]:
    """The intervals of a few pairs, or the matrix of more."""
    pairs = [pair for pair in part.pairs or () if pair.kappa.value is not None]
    if len(pairs) > MOST_PAIRS:
        yield _matrix(part)
    elif pairs:
        people = all(rater.kind == "human" for rater in part.raters.values())
        yield intervals(
            "Kappa of each pair",
            [(f"{pair.a} / {pair.b}", [Mark(pair.kappa)]) for pair in pairs],
            axis="kappa",
            guide=Guide(f"the floor for people, {floor:g}", floor, colour="quiet") if people else None,
        )
        if len(pairs) == MOST_PAIRS:
            yield _matrix(part)


def _matrix(part: CriterionReport) -> Plot:
    kappas: dict[str, dict[str, Estimate]] = {}
    for pair in part.pairs or ():
        if pair.kappa.value is not None:
            kappas.setdefault(pair.a, {})[pair.b] = kappas.setdefault(pair.b, {})[pair.a] = pair.kappa
    names = [name for name in part.raters if name in kappas]
    people = [name for name in names if part.raters[name].kind == "human"]
    judges = [name for name in names if name not in people]
    if len(judges) > MOST_WRITTEN:
        judges.sort(key=lambda name: -fmean(kappa.value or 0 for kappa in kappas[name].values()))
    # A crowd gives way to the judges.
    shown = [*people[: max(MOST_IN_MATRIX - len(judges), 5)], *judges][:MOST_IN_MATRIX]

    def cell(a: str, b: str) -> Cell | None:
        if (kappa := kappas[a].get(b)) is None:
            return None
        value = kappa.value or 0
        return Cell(
            figure(value), abs(value), f"{a} / {b}: {with_n(kappa)}", "orange" if value < 0 else "blue"
        )

    cells = [[cell(a, b) for b in shown] for a in shown]
    below = any(cell and cell.colour == "orange" for row in cells for cell in row)
    notes = ["Orange is below 0." * below, "Point at a cell for its interval."]
    note = " ".join(filter(None, [*notes, first_of(len(shown), len(names), "raters")]))
    return heat_map("Kappa, rater by rater", shown, cells, note)


def confusion(matrix: Table) -> Plot:
    """One of the report's confusion tables, each cell shaded by its share of the row."""
    labels = matrix.header[1:]
    cells = []
    for label, *texts in matrix.rows:
        counts = [int(text.replace(",", "")) for text in texts]
        total = sum(counts) or 1
        cells.append(
            [
                Cell(
                    text,
                    count / total,
                    f"{label} / {other}: {counted(count, 'item')}, {percent(count / total)} of the row",
                    "blue" if other == label else "orange" if count else "quiet",
                )
                for other, text, count in zip(labels, texts, counts, strict=True)
            ]
        )
    return heat_map(matrix.title, labels, cells)


def consensus_band(part: CriterionReport) -> Iterator[Plot]:
    band = part.consensus.at_least_rates if part.consensus else None
    if not band or band[0].value is None or band[-1].value is None:
        return
    dots = [Point(k, rate, f"at least {k}: {interval(rate, percent)}") for k, rate in enumerate(band, 1)]
    low, high = band[-1].value, band[0].value
    yield points(
        "The consensus band",
        dots,
        x_axis="flagged by at least this many judges",
        y_axis="share of items",
        y_ticks=percent_ticks,
        lines=[dots],
        band=(low, high),
        whole=True,
        legend=[Key("blue", f"from {percent(low)} by every judge to {percent(high)} by any", "band")],
    )


def spread_over_trials(part: CriterionReport) -> Iterator[Plot]:
    rows = {}
    for judge, found in (part.stability or {}).items():
        if found.identical is not None:
            near = max(found.identical, (found.within.value or 0) if found.within else 0)
            rows[judge] = (found.identical, near - found.identical, 1 - near)
    if not rows:
        return
    legend = [Key("blue", "the same in every trial"), Key("orange", "not the same")]
    if any(near for _, near, _ in rows.values()):
        legend[1:] = [Key("teal", f"within {part.tolerance or 0:g}"), Key("orange", "further apart")]
    bars = {judge: row if len(legend) == 3 else row[::2] for judge, row in list(rows.items())[:MOST_ROWS]}
    yield shares("Spread over trials", bars, legend, axis="share of items")


def flips(part: CriterionReport) -> Iterator[Plot]:
    if position := part.position:
        judges = best_first(part, list(position))[:MOST_ROWS]
        yield rates(
            "Verdicts that flip with the order",
            [(judge, [Mark(position[judge].flip_rate, "orange")]) for judge in judges],
            axis="flip rate",
            note=first_of(len(judges), len(position), "judges"),
        )


def by_stratum(part: CriterionReport, column: str) -> Iterator[Plot]:
    """In each of the largest strata, the judges' kappa beside its ceiling, or else their flag rates."""
    candidates = part.calibration or [name for name, rater in part.raters.items() if rater.flag_rate]
    judges = featured(part, list(candidates), full=False) if part.calibration else list(candidates)
    if not part.strata or not 0 < len(judges) <= len(SERIES):
        return
    colours, strata = dict(zip(judges, SERIES, strict=False)), part.strata
    marks = {name: _stratum_marks(one, colours, bool(part.calibration)) for name, one in strata.items()}
    largest = sorted(filter(marks.get, marks), key=lambda name: -strata[name].items)[:MOST_STRATA]
    if not (rows := [(name, own) for name, own in marks.items() if name in largest]):
        return
    legend = list(dict.fromkeys(Key(mark.colour, mark.of) for _, own in rows for mark in own))
    note = first_of(len(rows), len(strata), "strata")
    if part.calibration:
        yield intervals(f"Kappa with people, by {column}", rows, axis="kappa", legend=legend, note=note)
    else:
        yield rates(f"Share flagged, by {column}", rows, axis="flag rate", legend=legend, note=note)


def _stratum_marks(stratum: CriterionReport, colours: Mapping[str, str], kappas: bool) -> list[Mark]:
    found = {name: rater.flag_rate for name, rater in stratum.raters.items()}
    if kappas:
        found = {judge: own.kappa for judge, own in (stratum.calibration or {}).items()}
    marks = [Mark(own, colour, judge) for judge, colour in colours.items() if (own := found.get(judge))]
    return [*marks, Mark(stratum.ceiling, "green", "the ceiling")] if kappas and stratum.ceiling else marks
