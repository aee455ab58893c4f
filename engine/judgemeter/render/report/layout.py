"""A report as blocks, in reading order, and on a terminal."""

from collections.abc import Iterable, Iterator

from rich.console import Console

from judgemeter.render.blocks import Block, Fields, Heading, Paragraph
from judgemeter.render.console import console as make_console
from judgemeter.render.report import agreement, audit
from judgemeter.render.report.calibration import against_people, disagreements, strata
from judgemeter.render.report.rows import FEW, featured
from judgemeter.render.terminal import draw
from judgemeter.results.notice import Notice
from judgemeter.results.report import CriterionReport, Report
from judgemeter.results.wording import counted, listed

_INTERVALS = {"dirichlet": "Dirichlet", "percentile": "percentile bootstrap", "bca": "BCa bootstrap"}


def print_report(
    report: Report, console: Console | None = None, *, brief: bool = False, full: bool = False
) -> None:
    """`brief` stops after the raters and their kappas; `full` leaves no row or matrix out."""
    draw(report_blocks(report, brief=brief, full=full), console or make_console())


def report_blocks(report: Report, *, brief: bool = False, full: bool = False) -> Iterator[Block]:
    for name, part in report.criteria.items():
        yield Heading(name, _scope(part), major=True)
        yield from (Paragraph(finding.message, finding.level) for finding in part.findings or ())
        yield from _cards(part, full)
        yield from agreement.raters(part, full)
        yield from against_people(part, full, by_label=not brief)
        yield from agreement.pairs(part, full)
        if not brief:
            yield from agreement.confusions(part, full)
            yield from audit.sections(part, full)
            yield from strata(part, report.method.stratum or "stratum", full)
            yield from disagreements(part, full)
    if not report.criteria:
        yield Paragraph("There are no labels to report on.", "caution")
    yield from _policy(report)
    yield from warning_blocks(report.warnings)
    if report.criteria and not brief:
        yield from _method(report)


def warning_blocks(warnings: Iterable[Notice]) -> Iterator[Block]:
    if notices := list(warnings):
        yield Heading("Warnings")
        yield from (Paragraph(f"{notice.message} ({notice.code})", "caution") for notice in notices)


def _scope(part: CriterionReport) -> str:
    people = sum(rater.kind == "human" for rater in part.raters.values())
    counts = [(part.items, "item", None), (len(part.raters) - people, "judge", None)]
    who = ", ".join(counted(*entry) for entry in (*counts, (people, "person", "people")) if entry[0])
    labels = part.labels if len(part.labels) <= 8 else (*part.labels[:2], "...", part.labels[-1])
    return f"{who}; {'ordered ' if part.ordered else ''}labels {', '.join(labels)}"


def _cards(part: CriterionReport, full: bool) -> Iterator[Block]:
    """Lines that several cards share stand once, after them."""
    cards = part.cards or {}
    shown = {judge: cards[judge] for judge in featured(part, list(cards), full)}
    if not shown or (len(shown) < len(cards) and not part.calibration):
        return
    note = f"the best of {len(cards)} judges; --rater NAME gives another's" if len(shown) < len(cards) else ""
    yield Heading("Card", note)
    lines = {judge: {**card.lines, "How to read it": card.reading} for judge, card in shown.items()}
    shared = {}
    if 1 < len(shown) <= FEW:
        first, *others = lines.values()
        alike = (caption for caption in first if all(own.get(caption) == first[caption] for own in others))
        shared = {caption: first[caption] for caption in alike if caption != "Score"}
    room = max(len(caption) for own in lines.values() for caption in own)
    for judge, own in lines.items():
        yield Fields([(c.ljust(room), text) for c, text in own.items() if c not in shared], judge)
    if shared:
        yield Fields([(c.ljust(room), text) for c, text in shared.items()], "For each of them")


def _policy(report: Report) -> Iterator[Block]:
    policy, lines = report.policy, []
    if policy is not None:
        facts = {
            "Id": policy.id,
            "Version": policy.version,
            "Owner": policy.owner,
            "Suite": policy.eval_suite,
        }
        lines += [(caption, text) for caption, text in facts.items() if text]
        why = listed([f"{count:,} {reason}" for reason, count in policy.human_review.items()])
        held = counted(sum(policy.human_review.values()), "item")
        lines.append(("Human review", f"{held}: {why}" if why else held))
    for judge, check in (report.quotes or {}).items():
        found = check.checked - check.unverified
        lines.append((f"Quotes of {judge}", f"{found:,} of {check.checked:,} found in their item"))
    if lines:
        yield Heading("Policy" if policy else "Quotes")
        yield Fields(lines)


def _method(report: Report) -> Iterator[Block]:
    method = report.method
    over = {"both": "trials and orders"}.get(method.average or "", method.average)
    sentences = [
        f"Brackets are 95% intervals; for kappa and alpha, {_INTERVALS[method.interval]} with "
        f"{method.resamples:,} resamples and seed {method.seed}.",
        f"Intervals resample whole clusters of {method.cluster}." if method.cluster else "",
        "A figure marked * is weighted to the population." if method.sample_weight else "",
        f"Verdicts are averaged over {over}." if over else "",
        "Agreement is on the items that every rater scored." if method.common else "",
        "--full shows every row, and --json every figure.",
    ]
    yield Heading("Method")
    yield Paragraph(" ".join(filter(None, sentences)), "quiet")
