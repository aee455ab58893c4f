"""Lays a report out as blocks, following the table of sections, and prints it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

from rich.console import Console

from judgemeter.analysis.report.table import SECTIONS
from judgemeter.analysis.sections.section import Section, View
from judgemeter.blocks.cells import source_blocks, warning_blocks
from judgemeter.blocks.text import Block, Fields, Heading, Paragraph
from judgemeter.render.console import console as make_console
from judgemeter.render.decision import criteria_table, decision_blocks
from judgemeter.render.summary import fitting, headline_blocks, pin_blocks
from judgemeter.render.terminal import draw
from judgemeter.results.criterion import CriterionReport
from judgemeter.results.report import Report
from judgemeter.results.wording import counted, listed

_INTERVALS = {"dirichlet": "Dirichlet", "percentile": "percentile bootstrap", "bca": "BCa bootstrap"}
# The characters that the lines on the sources may take above the decision: about three lines.
_MOST_ABOVE = 300


def print_report(
    report: Report,
    console: Console | None = None,
    *,
    brief: bool = False,
    full: bool = False,
    details: bool = False,
    asked: Collection[str] = (),
) -> None:
    """Prints the decisions, the sections `asked` for, and as many others as fit in about two screens.

    `details` gives every section, and `full` every row and matrix too. `brief` stops after the kappas.
    """
    if brief or full or details:
        blocks = report_blocks(report, brief=brief, full=full)
    else:
        summary = partial(_summary, report)
        blocks = summary(fitting(SECTIONS, {*asked, *_always(report)}, summary))
    draw(blocks, console or make_console())


def report_blocks(
    report: Report, *, brief: bool = False, full: bool = False, page: bool = False
) -> Iterator[Block]:
    view = View(report.method, brief, full, page)
    if not page:
        yield from _sources_above(report)
    yield from _opening(report, short=brief and not page, criteria=True)
    for name, part in report.criteria.items():
        yield from _chapter(name, part, view, SECTIONS)
    yield from _closing(report, brief)
    if page or not _sources_fit_above(report):
        yield from source_blocks(report.sources)


def _sources_fit_above(report: Report) -> bool:
    return sum(len(str(source)) for source in report.sources) <= _MOST_ABOVE and len(report.sources) <= 2


def _sources_above(report: Report) -> Iterator[Block]:
    """How the sources were read, or only their names where that would push the decision down."""
    if _sources_fit_above(report):
        yield from source_blocks(report.sources, heading=False)
    else:
        names = listed([source.name for source in report.sources], 3)
        yield Paragraph(f"Read {names}. Sources, at the end, says how.", "quiet")


def _always(report: Report) -> list[str]:
    """The optional models are only computed on request, and a single criterion always has its findings."""
    return ["dawid_skene", "alt_test", *["findings"] * (len(report.criteria) == 1)]


def _summary(report: Report, keys: Collection[str]) -> Iterator[Block]:
    yield from _sources_above(report)
    yield from _opening(report, short=True, criteria="criteria" in keys)
    if "findings" not in keys:
        yield from headline_blocks(report)
    for name, part in report.criteria.items():
        heading, *findings = _chapter(name, part, View(report.method), ())
        sections: list[Block] = []
        for key in filter(keys.__contains__, SECTIONS):
            view = View(report.method, brief=key == "calibration" and "recall" not in keys)
            sections += _section_blocks(key, SECTIONS[key], part, view)
        if "findings" in keys or sections:
            yield from [heading, *findings * ("findings" in keys), *sections]
    if "cards" not in keys:
        yield from pin_blocks(report)
    yield from _closing(report, brief=False)
    if not _sources_fit_above(report):
        yield from source_blocks(report.sources)
    if not {"findings", "recall", *SECTIONS} <= set(keys):
        one = " --criterion NAME shows one criterion." * (len(report.criteria) > 1)
        yield Paragraph(f"This is a summary. --details shows every section, and --html FILE a page.{one}")


def _opening(report: Report, *, short: bool, criteria: bool) -> Iterator[Block]:
    yield from decision_blocks(report, short=short)
    if criteria and report.decisions and len(report.criteria) > 1:
        yield criteria_table(report, short=short)


def _chapter(name: str, part: CriterionReport, view: View, keys: Iterable[str]) -> Iterator[Block]:
    yield Heading(name, _scope(part), major=True)
    yield from (Paragraph(finding.message, finding.level) for finding in part.findings or ())
    for key in keys:
        yield from _section_blocks(key, SECTIONS[key], part, view)


def _closing(report: Report, brief: bool) -> Iterator[Block]:
    if not report.criteria:
        yield Paragraph("There are no labels to report on.", "caution")
    yield from _policy(report)
    yield from warning_blocks(report.warnings)
    if report.criteria and not brief:
        yield from _method(report)


def _scope(part: CriterionReport) -> str:
    people = sum(rater.kind == "human" for rater in part.raters.values())
    counts = [(part.items, *part._unit), (len(part.raters) - people, "judge", None)]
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
