"""The report's judges against people: overall, by label, by stratum and item by item."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from judgemeter.render.blocks import Block, Heading, Paragraph, Table, table
from judgemeter.render.report.rows import (
    FEW,
    MOST_ROWS,
    best_first,
    cell,
    dispute_kinds,
    examples,
    featured,
    left_out,
    plain,
    reasons,
)
from judgemeter.results.agreement import Calibration
from judgemeter.results.report import CriterionReport
from judgemeter.results.wording import counted, figure, percent, signed, with_n

MOST_LABELS = 8
MOST_STRATA = 12
# With more judges than this, nearly every item is disputed and each takes many lines.
MOST_DISPUTING = 10
_LABEL_HEADER = ("recall", "n", "precision", "n")


def against_people(part: CriterionReport, full: bool, *, by_label: bool) -> Iterator[Block]:
    calibration = part.calibration
    if not calibration:
        return
    ranked = best_first(part, list(calibration))
    shown = {judge: calibration[judge] for judge in ranked[: None if full else MOST_ROWS]}
    yield Heading("Against people", "kappa is with one person, agreement with their majority")
    if part.ceiling is not None:
        yield Paragraph(f"The ceiling, one person with another: {with_n(part.ceiling)}")
    rows = [
        [judge, f"{c.kappa.n:,}", plain(c.agreement, percent), cell(c.kappa), cell(c.ceiling_gap, signed)]
        for judge, c in shown.items()
    ]
    yield table(["judge", "n", "agree", "kappa", "gap to ceiling"], rows)
    yield from left_out(len(ranked) - len(shown), "judges")
    yield from reasons(c.kappa for c in shown.values())
    detailed = {judge: calibration[judge] for judge in featured(part, ranked, full)}
    for judge, c in detailed.items():
        if c.kappa_missing_as_wrong is not None:
            wrong = f"With its {counted(c.missing, 'missing verdict')} counted as wrong, {judge} has kappa"
            yield Paragraph(f"{wrong} {cell(c.kappa_missing_as_wrong)}.", "quiet")
        if c.kappa_all_labelled is not None:
            singles = f"With the items that only one person labelled, {judge} has kappa"
            yield Paragraph(f"{singles} {with_n(c.kappa_all_labelled)}.", "quiet")
    if by_label:
        yield from _by_label(part, detailed, full)


def _by_label(part: CriterionReport, judges: Mapping[str, Calibration], full: bool) -> Iterator[Block]:
    labels = part.labels if full or len(part.labels) <= MOST_LABELS else part.flag
    rows: list[list[str]] = []
    for judge, c in judges.items():
        used = [label for label in labels if c.recall[label].n or c.precision[label].n or label in part.flag]
        for label in used:
            rows.append([judge if label == used[0] else "", label, *_label_cells(c, label)])
    if rows:
        yield table(["judge", "label", *_LABEL_HEADER], rows, names=2)
        if ties := max(c.ties for c in judges.values()):
            yield Paragraph(f"These leave out the {counted(ties, 'item')} on which the people tied.", "quiet")


def _label_cells(calibration: Calibration, label: str) -> list[str]:
    estimates = calibration.recall[label], calibration.precision[label]
    return [text for estimate in estimates for text in (cell(estimate, percent), f"{estimate.n:,}")]


def strata(part: CriterionReport, column: str, full: bool) -> Iterator[Block]:
    if not part.strata:
        return
    names = list(part.strata)
    if len(names) > MOST_STRATA and not full:
        sizes = {name: stratum.items for name, stratum in part.strata.items()}
        names = sorted(names, key=lambda name: -sizes[name])[:MOST_STRATA]
    yield Heading(f"By {column}", "the largest strata" if len(names) < len(part.strata) else "")
    judges = [name for name, rater in part.raters.items() if rater.kind != "human"]
    if part.calibration:
        shown = featured(part, list(part.calibration), full)
        yield from _calibration_by_stratum(part, column, names, shown)
        for label in part.labels if full else part.flag[:2]:
            yield from _label_by_stratum({name: part.strata[name] for name in names}, column, shown, label)
    else:
        yield _agreement_by_stratum(part.strata, column, names, judges if full or len(judges) <= FEW else [])
    yield from left_out(len(part.strata) - len(names), "strata")


def _calibration_by_stratum(
    part: CriterionReport, column: str, names: Sequence[str], judges: Sequence[str]
) -> Iterator[Block]:
    rows: list[list[str]] = []
    for name in names:
        stratum = (part.strata or {})[name]
        calibration = stratum.calibration or {}
        present = [judge for judge in judges if judge in calibration]
        if not present:
            rows.append([name, "no human labels", "0", "", "", ""])
        for judge in present:
            c, first = calibration[judge], judge == present[0]
            short = " !" * (name in (part.falls_short or {}).get(judge, ()))
            ceiling = figure(stratum.ceiling.value) if first and stratum.ceiling else ""
            rows.append(
                [
                    name * first,
                    judge + short,
                    f"{c.kappa.n:,}",
                    cell(c.kappa),
                    cell(c.ceiling_gap, signed),
                    ceiling,
                ]
            )
    yield table([column, "judge", "n", "kappa", "gap to ceiling", "ceiling"], rows, names=2)
    if any(row[1].endswith(" !") for row in rows):
        yield Paragraph("The mark ! is where the judge falls short and people should grade.", "quiet")


def _label_by_stratum(
    parts: Mapping[str, CriterionReport], column: str, judges: Sequence[str], label: str
) -> Iterator[Block]:
    rows = []
    for name, stratum in parts.items():
        found = [(judge, c) for judge in judges if (c := (stratum.calibration or {}).get(judge))]
        rows += [["" if i else name, judge, *_label_cells(c, label)] for i, (judge, c) in enumerate(found)]
    if rows:
        yield Table([column, "judge", *_LABEL_HEADER], rows, names=2, title=f'On the label "{label}":')


def _agreement_by_stratum(
    parts: Mapping[str, CriterionReport], column: str, names: Sequence[str], judges: Sequence[str]
) -> Block:
    rows = []
    for name in names:
        stratum = parts[name]
        alpha, own = stratum.alpha or {}, [stratum.raters.get(judge) for judge in judges]
        scores = [(cell(r.flag_rate, percent) or cell(r.mean)) if r else "" for r in own]
        rows.append([name, f"{stratum.items:,}", cell(alpha.get("human")), cell(alpha.get("llm")), *scores])
    figure = "flags" if any(stratum.flag for stratum in parts.values()) else "mean"
    header = [column, "items", "alpha of people", "alpha of judges", *(f"{j} {figure}" for j in judges)]
    return table(header, rows)


def disagreements(part: CriterionReport, full: bool) -> Iterator[Block]:
    found = part.disagreements
    if found is None:
        return
    crowded = sum(rater.kind != "human" for rater in part.raters.values()) > MOST_DISPUTING
    if (found.judges or crowded) and not full:
        found = replace(found, among_judges=None)
    for title, disputes in dispute_kinds(found, featured(part, list(found.judges or ()), full)):
        widest = "; the widest:" if disputes.examples else ""
        yield Heading(title, f"on {disputes.count:,} of {counted(disputes.n, 'item')}{widest}")
        yield from examples(disputes.examples, full)
