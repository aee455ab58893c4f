"""The figures of each stratum, and the strata in which a judge falls short of people."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.sections.calibration import LABEL_HEADER, calibrate, ceiling, label_cells
from judgemeter.analysis.sections.section import FEW, Inputs, View, detailed_judges, shown_name
from judgemeter.analysis.sections.standing import below_floor, deciding_figure, standing
from judgemeter.analysis.settings import MOST_RESAMPLES
from judgemeter.blocks.cells import cell, left_out, plain, undefined_note
from judgemeter.blocks.charts import SERIES, Chart, Intervals, LegendKey, Mark, rate_intervals, showing_note
from judgemeter.blocks.text import Block, Heading, Paragraph, Table, table
from judgemeter.results.criterion import CriterionReport, Finding
from judgemeter.results.wording import Spell, counted, figure, listed, number, percent, signed
from judgemeter.tables.schema import HARD_ITEMS

MOST_STRATA = 12
# A stratum that is only as good as the bar is named, in any of a family of tests, with at most this chance.
_FALSE_ALARM = 0.025
# Enough draws are made for this many to fall beyond the end of a corrected interval.
_TAIL_DRAWS = 10


def short_strata(part: CriterionReport, inputs: Inputs) -> dict[str, tuple[str, ...]]:
    """For each judge, the strata where it is clearly below people, after Holm's correction over them all."""
    strata, floor = part.strata or {}, inputs.settings.floor
    tests = [
        (name, judge)
        for name, stratum in strata.items()
        for judge in part.calibration or ()
        if standing(stratum, judge, floor) != "unknown"
    ]

    def holds(panel: Panel, name: str, judge: str) -> bool:
        calibration = {judge: calibrate(panel.take(panel.human_count > 0), judge)}
        return _falls_short(replace(strata[name], calibration=calibration), judge, floor)

    suspects = [(name, judge) for name, judge in tests if _falls_short(strata[name], judge, floor)]
    found = _holm(inputs, suspects, len(tests), holds)
    return {judge: tuple(name for name, own in found if own == judge) for judge in part.calibration or ()}


def _falls_short(part: CriterionReport, judge: str, floor: float) -> bool:
    if standing(part, judge, floor) != "below":
        return False
    calibration = (part.calibration or {})[judge]
    estimate, bar = deciding_figure(calibration, floor)
    return (estimate.high or 0) < bar or (calibration.kappa.value or 0) < floor


def _unclear_strata(strata: Mapping[str, CriterionReport], inputs: Inputs) -> list[str]:
    """The strata where people clearly agree below the floor, after Holm's correction."""
    floor = inputs.settings.floor
    highs = {name: s.ceiling.high for name, s in strata.items() if s.ceiling and s.ceiling.high is not None}

    def holds(panel: Panel, name: str, _: str) -> bool:
        high = ceiling(panel).high
        return high is not None and high < floor

    suspects = [(name, "people") for name, high in highs.items() if high < floor]
    return [name for name, _ in _holm(inputs, suspects, len(highs), holds)]


def _holm(
    inputs: Inputs, suspects: Sequence[tuple[str, str]], tests: int, holds: Callable[[Panel, str, str], bool]
) -> list[tuple[str, str]]:
    """The `suspects`, each a stratum and a rater, that still hold with intervals widened for `tests` tests.

    Each one that holds leaves a test fewer to correct for, so the rest are tried again (Holm 1979).
    """
    members = inputs.panel.sampling.members() if suspects else {}
    left = list(suspects)
    while left:
        tail, draws = _FALSE_ALARM / tests, inputs.settings.resampling
        resamples = min(max(draws.resamples, round(_TAIL_DRAWS / tail)), MOST_RESAMPLES)
        draws = replace(draws, confidence=1 - 2 * tail, resamples=resamples)
        cleared = []
        for name, rater in left:
            panel = replace(inputs.panel.take(members[name]).seen(), resampling=draws)
            if not holds(replace(inputs, panel=panel).agreement_panel, name, rater):
                cleared.append((name, rater))
        if len(cleared) == len(left):
            break
        tests, left = tests - len(left) + len(cleared), cleared
    return [suspect for suspect in suspects if suspect not in left]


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
            sentence = f"{judge} falls short in {_some(names, len(strata))}. Have people label those items."
            yield Finding("falls_short", "caution", sentence)
    if not below_floor(part, floor) and (unsure := _unclear_strata(strata, inputs)):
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
