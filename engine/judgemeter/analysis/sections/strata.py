"""The figures of each stratum, and the strata in which a judge falls short of people."""

from collections.abc import Iterator, Mapping, Sequence

from judgemeter.analysis.sections.calibration import LABEL_HEADER, label_cells
from judgemeter.analysis.sections.section import FEW, Inputs, View, detailed_judges, shown_name
from judgemeter.analysis.sections.standing import below_floor
from judgemeter.analysis.sections.weak_strata import unclear_strata
from judgemeter.blocks.cells import cell, left_out, plain, undefined_note
from judgemeter.blocks.charts import SERIES, Chart, Intervals, LegendKey, Mark, rate_intervals, showing_note
from judgemeter.blocks.text import Block, Heading, Paragraph, Table, table
from judgemeter.results.criterion import CriterionReport, Finding
from judgemeter.results.wording import Spell, counted, figure, listed, number, percent, signed
from judgemeter.tables.schema import HARD_ITEMS

MOST_STRATA = 12
_DRAWN_SECTIONS = ("raters", "ceiling", "calibration", "alpha", "corrected")


def drawn_sections(inputs: Inputs) -> dict[str, Sequence[str]]:
    """For each stratum, the sections that `blocks` and `plots` read. Of most strata they read none."""
    strata = inputs.strata
    largest = sorted(strata, key=lambda name: -strata[name].panel.size)
    panels = {name: strata[name].agreement_panel for name in largest}
    plotted = [name for name, panel in panels.items() if panel.judges and panel.human_count.any()]
    drawn = strata if inputs.settings.full else {*largest[:MOST_STRATA], *plotted[:MOST_STRATA]}
    return {name: _DRAWN_SECTIONS if name in drawn else () for name in strata}


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    strata, floor = part.strata or {}, inputs.settings.floor
    short = {judge: names for judge, names in (part.falls_short or {}).items() if names}
    if len(short) > FEW:
        counts = {name: sum(name in names for names in short.values()) for name in strata}
        worst = [
            f"{name} ({counts[name]})" for name in sorted(counts, key=lambda n: -counts[n]) if counts[name]
        ]
        sentence = f"Strata in which judges fall short, with how many do: {listed(worst, 8)}."
        yield Finding("falls_short", "caution", f"{sentence} Have people label the items in those strata.")
    else:
        for judge, names in short.items():
            sentence = f"{judge} falls short in {_some(names, len(strata))}."
            step = " Have people label those items." * (len(names) < len(strata))
            yield Finding("falls_short", "caution", sentence + step)
    if not below_floor(part, floor) and (unsure := unclear_strata(part, inputs)):
        sentence = f"People themselves agree below {floor:g} in {_some(unsure, len(strata))}."
        yield Finding("people_disagree_in_strata", "caution", f"{sentence} The rubric is unclear there.")


def _some(names: Sequence[str], total: int) -> str:
    if len(names) == total > 1:
        return f"all {total} strata"
    return f"{len(names)} of {counted(total, 'stratum', 'strata')}: {listed(names, 8)}"


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    if not part.strata:
        return
    column = view.method.stratum or "stratum"
    names = list(part.strata)
    if len(names) > MOST_STRATA and not view.full:
        sizes = {name: stratum.items for name, stratum in part.strata.items()}
        names = sorted(names, key=lambda name: -sizes[name])[:MOST_STRATA]
    yield Heading(f"By {column}", "the largest strata" if len(names) < len(part.strata) else "")
    judges = [
        name for name, rater in part.raters.items() if rater.kind != "human" and rater.role != HARD_ITEMS
    ]
    if part.calibration:
        shown = detailed_judges(part, list(part.calibration), view.full)
        yield from _calibration_by_stratum(part, column, names, shown)
        for label in part.labels if view.full else part.flag[:2]:
            yield from _label_by_stratum({name: part.strata[name] for name in names}, column, shown, label)
    else:
        yield _agreement_by_stratum(
            part.strata, column, names, judges if view.full or len(judges) <= FEW else []
        )
    yield from _corrected_by_stratum({name: part.strata[name] for name in names}, column, part, view)
    yield from left_out(len(part.strata) - len(names), "strata")


def _corrected_by_stratum(
    parts: Mapping[str, CriterionReport], column: str, whole: CriterionReport, view: View
) -> Iterator[Block]:
    judges = detailed_judges(whole, list(whole.corrected or ()), view.full)
    spell: Spell = percent if whole.flag else number
    rows, estimates = [], []
    for name, stratum in parts.items():
        for place, judge in enumerate(judge for judge in judges if judge in stratum.raters):
            found, rater = (stratum.corrected or {}).get(judge), stratum.raters[judge]
            own, estimate = rater.flag_rate or rater.mean, (found.rate or found.mean) if found else None
            estimates.append(estimate)
            judged = plain(own.value if own else None, spell)
            rows.append(["" if place else name, judge, judged, cell(estimate, spell) or "no human labels"])
    if any(estimates):
        title = f"The {'flag rate' if whole.flag else 'mean'}, corrected by people's labels:"
        yield Table([column, "judge", "as judged", "corrected"], rows, names=2, title=title)
        yield from undefined_note(estimates)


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
            among_people = figure(stratum.ceiling.value) if first and stratum.ceiling else ""
            rows.append(
                [
                    name * first,
                    shown_name(part, judge) + short,
                    f"{c.kappa.n:,}",
                    cell(c.kappa),
                    cell(c.ceiling_gap, signed),
                    among_people,
                ]
            )
    yield table([column, "judge", "n", "kappa", "gap to ceiling", "ceiling"], rows, names=2)
    if any(row[1].endswith(" !") for row in rows):
        yield Paragraph(
            "A ! marks a stratum where the judge falls short, so people should label it.", "quiet"
        )


def _label_by_stratum(
    parts: Mapping[str, CriterionReport], column: str, judges: Sequence[str], label: str
) -> Iterator[Block]:
    rows = []
    for name, stratum in parts.items():
        found = [(judge, c) for judge in judges if (c := (stratum.calibration or {}).get(judge))]
        rows += [
            ["" if i else name, shown_name(stratum, judge), *label_cells(c, label)]
            for i, (judge, c) in enumerate(found)
        ]
    if rows:
        yield Table([column, "judge", *LABEL_HEADER], rows, names=2, title=f'On the label "{label}":')


def _agreement_by_stratum(
    parts: Mapping[str, CriterionReport], column: str, names: Sequence[str], judges: Sequence[str]
) -> Block:
    rows = []
    for name in names:
        stratum = parts[name]
        alpha, own = stratum.alpha or {}, [stratum.raters.get(judge) for judge in judges]
        scores = [(cell(r.flag_rate, percent) or cell(r.mean)) if r else "" for r in own]
        rows.append([name, f"{stratum.items:,}", cell(alpha.get("human")), cell(alpha.get("llm")), *scores])
    flagging = {name for stratum in parts.values() for name, r in stratum.raters.items() if r.flag_rate}
    figures = [f"{judge} {'flags' if judge in flagging else 'mean'}" for judge in judges]
    header = [column, "items", "alpha of people", "alpha of judges", *figures]
    return table(header, rows)


def plots(part: CriterionReport, view: View) -> Iterator[Chart]:
    """Plots each large stratum's kappas and ceiling or, without people's labels, its flag rates."""
    column = view.method.stratum or "stratum"
    candidates = part.calibration or [name for name, rater in part.raters.items() if rater.flag_rate]
    judges = detailed_judges(part, list(candidates), full=False) if part.calibration else list(candidates)
    if not part.strata or not 0 < len(judges) <= len(SERIES):
        return
    colours, strata = dict(zip(judges, SERIES, strict=False)), part.strata
    marks = {name: _stratum_marks(one, colours, bool(part.calibration)) for name, one in strata.items()}
    largest = sorted(filter(marks.get, marks), key=lambda name: -strata[name].items)[:MOST_STRATA]
    if not (rows := [(name, own) for name, own in marks.items() if name in largest]):
        return
    legend = list(dict.fromkeys(LegendKey(mark.colour, mark.of) for _, own in rows for mark in own))
    note = showing_note(len(rows), len(strata), "strata")
    if part.calibration:
        yield Intervals(f"Kappa with people, by {column}", rows, axis="kappa", legend=legend, note=note)
    else:
        yield rate_intervals(f"Share flagged, by {column}", rows, axis="flag rate", legend=legend, note=note)


def _stratum_marks(stratum: CriterionReport, colours: Mapping[str, str], kappas: bool) -> list[Mark]:
    found = {name: rater.flag_rate for name, rater in stratum.raters.items()}
    if kappas:
        found = {judge: own.kappa for judge, own in (stratum.calibration or {}).items()}
    marks = [
        Mark(own, colour, shown_name(stratum, judge))
        for judge, colour in colours.items()
        if (own := found.get(judge))
    ]
    return [*marks, Mark(stratum.ceiling, "green", "the ceiling")] if kappas and stratum.ceiling else marks
