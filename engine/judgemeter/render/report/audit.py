"""The report's consensus, corrected rates, stability, biases and fallbacks."""

from collections.abc import Iterator

from judgemeter.render.blocks import Block, Fields, Heading, Paragraph, table
from judgemeter.render.report.rows import (
    FEW,
    MOST_ROWS,
    best_first,
    cell,
    examples,
    featured,
    left_out,
    plain,
    reasons,
)
from judgemeter.results.audit import Consensus
from judgemeter.results.report import CriterionReport
from judgemeter.results.wording import Spell, counted, figure, listed, number, percent, points, signed

MOST_LEVELS = 7


def sections(part: CriterionReport, full: bool) -> Iterator[Block]:
    for section in (_consensus, _confidence, _corrected, _stability, _position, _biases, _fallback):
        yield from section(part, full)
    yield from _dawid_skene(part)
    yield from _alt_test(part)


def _consensus(part: CriterionReport, full: bool) -> Iterator[Block]:
    found = part.consensus
    if found is None:
        return
    judges = len(found.judges)
    scope = f"{judges} judges on the {found.n:,} items that all scored, of {found.union:,} that any did"
    yield Heading("Consensus", scope)
    if not found.n:
        return
    if found.at_least and found.at_least_rates:
        levels = list(range(1, judges + 1))
        if judges > MOST_LEVELS and not full:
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
    yield Fields(list(_unanimity(found, full)))


def _unanimity(found: Consensus, full: bool) -> Iterator[tuple[str, str]]:
    def versus(share: float | None, chance: float | None) -> str:
        return f"{figure(share, percent)}, against {figure(chance, percent)} with the labels shuffled"

    if found.all_over_any is not None:
        yield "All over any", f"{percent(found.all_over_any)} of flagged items are flagged by every judge"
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


def _confidence(part: CriterionReport, full: bool) -> Iterator[Block]:
    found = part.confidence or {}
    rows = [
        [
            "" if place else judge,
            band.confidence,
            f"{band.n:,}",
            plain(band.agrees_with_judges, percent),
            cell(band.agrees_with_people, percent),
        ]
        for judge in featured(part, list(found), full)
        for place, band in enumerate(found[judge])
    ]
    if rows:
        yield Heading("By the judge's own confidence", "how often others give the same label")
        yield table(["judge", "confidence", "n", "other judges", "people"], rows, names=2)


def _corrected(part: CriterionReport, full: bool) -> Iterator[Block]:
    found = part.corrected
    if not found:
        return
    yield Heading("Corrected by people's labels")
    rows: list[list[str]] = []
    notes: dict[str, list[str]] = {}
    judges = best_first(part, list(found))[: None if full else MOST_ROWS]
    for judge in judges:
        c, rater = found[judge], part.raters[judge]
        figures = [(c.rate, c.method, rater.flag_rate), (c.mean, c.mean_method, rater.mean)]
        said = [c.note] if c.note else []
        for estimate, method, own in figures:
            spell: Spell = percent if estimate is c.rate else number
            if estimate is not None and estimate.value is None:
                said.append(f"Refused: {estimate.reason}.")
            elif estimate is not None and own is not None:
                rows.append(
                    [judge, (method or "").replace("_", " "), plain(own.value, spell), cell(estimate, spell)]
                )
        for note in dict.fromkeys(said):
            notes.setdefault(note, []).append(judge)
    if rows:
        yield table(["judge", "method", "as judged", "corrected"], rows, names=2)
    for note, names in notes.items():
        yield Paragraph(note if names == judges else f"{listed(names)}: {note}", "quiet")


def _stability(part: CriterionReport, full: bool) -> Iterator[Block]:
    found = part.stability
    if not found:
        return
    rows = [
        [
            judge,
            str(s.trials),
            f"{s.n:,}",
            plain(s.identical, percent),
            "" if s.mean_spread is None else f"{number(s.mean_spread)}, {s.max_spread:g}",
            plain(s.within.value, percent) if s.within else "",
            cell(s.alpha),
            plain(s.icc.value) if s.icc else "",
            "-" if s.trials_needed is None else f"{s.trials_needed:,}",
        ]
        for judge, s in found.items()
    ]
    within = f"within {part.tolerance or 0:g}"
    yield Heading("Stability", "the same call, repeated")
    yield table(["judge", "trials", "n", "identical", "spread", within, "alpha", "ICC", "needs"], rows)
    spread = "Spread is the mean and the worst range. " * part.ordered
    target = next(iter(found.values())).reliability
    yield Paragraph(f"{spread}Needs is the trials to average for a reliability of {target:g}.", "quiet")
    yield from reasons(s.alpha for s in found.values())
    for judge in featured(part, list(found), full):
        if found[judge].least_stable:
            yield Heading(f"{judge} is least stable on")
            yield from examples(found[judge].least_stable, full)


def _position(part: CriterionReport, full: bool) -> Iterator[Block]:
    found = part.position
    if not found:
        return
    shown = {judge: found[judge] for judge in best_first(part, list(found))[: None if full else MOST_ROWS]}
    yield Heading("Position", "each item judged in both orders")
    rows = [
        [
            judge,
            f"{p.flip_rate.n:,}",
            cell(p.flip_rate, percent),
            cell(p.first_slot_bias, points),
            plain(p.rerun_flip_rate.value, percent) if p.rerun_flip_rate else "",
        ]
        for judge, p in shown.items()
    ]
    yield table(["judge", "n", "flip rate", "first slot, points", "flips on a rerun"], rows)
    yield from left_out(len(found) - len(shown), "judges")
    yield from reasons(p.first_slot_bias for p in shown.values())
    rows = [
        [
            judge,
            *(f"{count:,}" for count in (a.first, a.second, a.draws)),
            cell(a.first_win_rate, percent),
            plain(a.agreement, percent),
        ]
        for judge in featured(part, list(found), full)
        if (a := found[judge].averaged) is not None
    ]
    if rows:
        yield table(["over both orders", "first", "second", "draw", "first wins", "with people"], rows)


def _biases(part: CriterionReport, full: bool) -> Iterator[Block]:
    found, rows = part.biases or {}, []
    units: dict[str, None] = {}
    for judge in featured(part, list(found), full):
        leans = {f"length of {name}": lean for name, lean in (found[judge].length or {}).items()}
        if (own := found[judge].self_preference) is not None:
            leans["its own family"] = own
        for place, (toward, lean) in enumerate(leans.items()):
            shares = (plain(share, percent) for share in (lean.picks_longer, lean.people_pick_longer))
            rows.append(
                ["" if place else judge, toward, f"{lean.effect.n:,}", cell(lean.effect, signed), *shares]
            )
            units[f"{'Own family' if lean is own else 'Length'}: {lean.unit}."] = None
    if rows:
        yield Heading("Leanings", "beyond what the human label explains")
        yield table(["judge", "toward", "n", "effect", "picks longer", "people do"], rows, names=2)
        yield Paragraph(" ".join(units), "quiet")


def _fallback(part: CriterionReport, full: bool) -> Iterator[Block]:
    if not part.fallback:
        return
    rows = [
        [
            judge,
            f.primary,
            f"{f.took:,} of {f.total:,}",
            f"{f.overlap:,}",
            cell(f.kappa),
            cell(f.shift, signed if part.ordered else points),
            plain(f.within.value, percent) if f.within else "",
        ]
        for judge, f in part.fallback.items()
    ]
    shift = "shift" if part.ordered else "flag shift, points"
    yield Heading("Fallback", "the shift is the fallback less the primary")
    yield table(["judge", "for", "took", "both", "kappa", shift, "within"], rows, names=2)


def _dawid_skene(part: CriterionReport) -> Iterator[Block]:
    found = part.dawid_skene
    if found is None:
        return
    yield Heading("Dawid-Skene", "true labels inferred from the votes alone")
    if found.reason:
        yield Paragraph(f"Not fitted: {found.reason}.")
        return
    rows = [["share of items", *map(percent, found.shares.values())]]
    rows += [[f"recall of {judge}", *map(percent, own.values())] for judge, own in found.recall.items()]
    yield table(["", *found.shares], rows)
    yield Paragraph(found.caveat, "quiet")


def _alt_test(part: CriterionReport) -> Iterator[Block]:
    if not part.alt_test:
        return
    first = next(iter(part.alt_test.values()))
    verdicts = {True: "passes", False: "does not pass", None: "not tested"}
    rows = [
        [judge, verdicts[t.passed], plain(t.winning_rate, percent), plain(t.advantage)]
        for judge, t in part.alt_test.items()
    ]
    yield Heading("Alternative annotator test", f"epsilon {first.epsilon:g}")
    yield table(["judge", "verdict", "people beaten", "advantage"], rows, names=2)
    for reason in dict.fromkeys(t.reason for t in part.alt_test.values() if t.reason):
        yield Paragraph(f"Not tested: {reason}.", "quiet")
    yield Paragraph(first.caveat, "quiet")
