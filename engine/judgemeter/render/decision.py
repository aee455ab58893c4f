"""The opening of a report: what to do about each judge, and what its main terms mean."""

from collections.abc import Iterable, Iterator, Mapping

from judgemeter.analysis.report.decision.grounds import GROUNDS
from judgemeter.blocks.text import DECISION, Block, Paragraph, Table, table
from judgemeter.results.decision import Decision, Verdict
from judgemeter.results.report import Report
from judgemeter.results.wording import ENTRIES, Unit, listed, number

_WORDS: dict[Verdict, str] = {"use": "use it", "not_known": "not known yet", "do_not_use": "do not use it"}
BADGES: dict[Verdict, str] = {"use": "Use", "not_known": "Not known", "do_not_use": "Do not use"}
# On a terminal, more judges than this get a row of a table each, and not whole sentences.
_MOST_SENTENCES = 6
_MOST_ROWS = 40
KAPPA_MEANS = "Kappa is agreement beyond chance: 0 is guessing and 1 is perfect."
_CEILING = "The ceiling is the kappa between people, and so about the best that a judge can reach."
_CORRELATION = "The rank correlation (Spearman) is 1 if a judge orders items as people do, and 0 by chance."
_ENTRIES = "Where labels are given to a checklist's entries, each entry counts as an item, in costs too."


def decision_blocks(report: Report, *, short: bool) -> Iterator[Block]:
    """The judges to use come first. `short` allows a table in place of many sentences."""
    order = list(GROUNDS)
    kappas = {judge: _kappa(report, judge) for judge in report.decisions}
    ranked = sorted(kappas, key=lambda j: (-order.index(report.decisions[j].code), -(kappas[j] or 0)))
    decisions = {judge: report.decisions[judge] for judge in ranked}
    if decisions:
        yield DECISION
    if short and len(decisions) > _MOST_SENTENCES:
        yield from _as_table(decisions, kappas, several=len(report.criteria) > 1)
    else:
        yield from sentences(decisions)
    parts = report.criteria.values()
    scores = [own for part in parts for own in (part.scores or {}).values()]
    terms = {
        KAPPA_MEANS: any(p.pairs or p.calibration for p in parts)
        or any(s.threshold or s.mapped for s in scores),
        _CEILING: any(part.ceiling for part in parts),
        _CORRELATION: any(not (own.threshold or own.mapped) for own in scores),
    }
    if used := [sentence for sentence, needed in terms.items() if needed]:
        yield Paragraph(" ".join(used), "quiet")
    yield from unit_note(part._unit for part in parts)


def _kappa(report: Report, judge: str) -> float | None:
    """The judge's kappa on the criterion that decided, unless missing verdicts make it misleading."""
    part = report.criteria[report.decisions[judge].criterion]
    own = (part.calibration or {}).get(judge)
    return None if own is None or judge in part._incomplete else own.kappa.value


def unit_note(units: Iterable[Unit]) -> Iterator[Block]:
    if ENTRIES in units:
        yield Paragraph(_ENTRIES, "quiet")


def sentences(decisions: Mapping[str, Decision]) -> Iterator[Block]:
    for judge, own in decisions.items():
        text = f"{judge}: {_WORDS[own.verdict]}. {own.reason}"
        yield Paragraph(text, own.verdict, BADGES[own.verdict], own.next_step)


def _as_table(
    decisions: Mapping[str, Decision], kappas: Mapping[str, float | None], *, several: bool
) -> Iterator[Block]:
    shown = list(decisions.items())[:_MOST_ROWS]
    rows = [[j, _WORDS[own.verdict], GROUNDS[own.code].summary, own.criterion * several] for j, own in shown]
    rows = [[*row, "" if (kappa := kappas[row[0]]) is None else number(kappa)] for row in rows]
    yield table(["judge", "decision", "why", "worst on", "kappa"], rows, names=4)
    if len(decisions) > len(shown):
        yield Paragraph(f"And {len(decisions) - len(shown):,} more judges, none better.", "quiet")
    for code in dict.fromkeys(own.code for _, own in shown):
        steps = {own.next_step for _, own in shown if own.code == code}
        step = steps.pop() if len(steps) == 1 else f"{GROUNDS[code].next_step} --details has each judge's."
        yield Paragraph(f'Next, for "{GROUNDS[code].summary}": {step}')


def criteria_table(report: Report, *, short: bool) -> Table:
    """For each criterion, the judges that each verdict falls on. `short` cuts long lists of names."""
    most = _MOST_SENTENCES if short else len(report.decisions)
    rows = []
    for name in report.criteria:
        said = {judge: own.by_criterion.get(name) for judge, own in report.decisions.items()}
        groups = [[judge for judge in said if said[judge] == verdict] for verdict in _WORDS]
        rows.append([name, *(listed(group, most) for group in groups)])
    return table(["criterion", "use", "not known yet", "do not use"], rows, names=4)
