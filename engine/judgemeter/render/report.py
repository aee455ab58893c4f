"""Lays a report out as blocks, following the table of sections, and prints it."""

from collections.abc import Iterator
from dataclasses import replace

from rich.console import Console

from judgemeter.analysis.report.table import SECTIONS
from judgemeter.analysis.sections.section import Section, View
from judgemeter.blocks.cells import warning_blocks
from judgemeter.blocks.text import Block, Fields, Heading, Paragraph
from judgemeter.render.console import console as make_console
from judgemeter.render.terminal import draw
from judgemeter.results.criterion import CriterionReport
from judgemeter.results.report import Report
from judgemeter.results.wording import counted, listed

_INTERVALS = {"dirichlet": "Dirichlet", "percentile": "percentile bootstrap", "bca": "BCa bootstrap"}


def print_report(
    report: Report, console: Console | None = None, *, brief: bool = False, full: bool = False
) -> None:
    """`brief` stops after the raters and their kappas; `full` leaves no row or matrix out."""
    draw(report_blocks(report, brief=brief, full=full), console or make_console())


def report_blocks(
    report: Report, *, brief: bool = False, full: bool = False, page: bool = False
) -> Iterator[Block]:
    yield from (Paragraph(str(source), "quiet") for source in report.sources)
    view = View(report.method, brief, full, page)
    for name, part in report.criteria.items():
        yield Heading(name, _scope(part), major=True)
        yield from (Paragraph(finding.message, finding.level) for finding in part.findings or ())
        for key, section in SECTIONS.items():
            yield from _section_blocks(key, section, part, view)
    if not report.criteria:
        yield Paragraph("There are no labels to report on.", "caution")
    yield from _policy(report)
    yield from warning_blocks(report.warnings)
    if report.criteria and not brief:
        yield from _method(report)


def _scope(part: CriterionReport) -> str:
    people = sum(rater.kind == "human" for rater in part.raters.values())
    counts = [(part.items, "item", None), (len(part.raters) - people, "judge", None)]
    who = ", ".join(counted(*entry) for entry in (*counts, (people, "person", "people")) if entry[0])
    labels = part.labels if len(part.labels) <= 8 else (*part.labels[:2], "...", part.labels[-1])
    if not labels:
        return f"{who}; scores"
    return f"{who}; {'ordered ' if part.ordered else ''}labels {', '.join(labels)}"


def _section_blocks(key: str, section: Section, part: CriterionReport, view: View) -> Iterator[Block]:
    shown = section.blocks(part, view) if section.blocks and (section.brief or not view.brief) else ()
    for place, block in enumerate(shown):
        yield replace(block, key=block.key or key) if isinstance(block, Heading) else block
        if place == 0 and view.page and section.plots:
            yield from section.plots(part, view)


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
        yield Heading("Policy" if policy else "Quotes", key="policy")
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
    yield Heading("Method", key="method")
    yield Paragraph(" ".join(filter(None, sentences)), "quiet")
