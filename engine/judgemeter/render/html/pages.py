"""Chooses the title and the blocks of each result's page."""

from judgemeter.blocks.text import Fields
from judgemeter.render.bench import bench_blocks
from judgemeter.render.choose import choose_blocks
from judgemeter.render.compare import compare_blocks
from judgemeter.render.gate import gate_blocks
from judgemeter.render.html.layout import NOTEBOOK_BYTES, PAGE_BYTES, Page, make_page
from judgemeter.render.plan import plan_blocks
from judgemeter.render.rank import rank_blocks
from judgemeter.render.report import report_blocks
from judgemeter.render.run import problem_blocks, run_blocks
from judgemeter.results.base import Result
from judgemeter.results.bench import Bench
from judgemeter.results.choose import ChooseResult
from judgemeter.results.compare import CompareResult
from judgemeter.results.gate import GateResult
from judgemeter.results.plan import Plan
from judgemeter.results.rank import RankResult
from judgemeter.results.report import Report
from judgemeter.results.run import RunResult

# A report's page moves these sections up or down from their place in the terminal. "" is the findings.
_REPORT_ORDER = {"": -3, "cards": -2, "calibration": -1, "disagreements": 1, "notes": 2, "least_stable": 3}


def page_of(result: Result, *, notebook: bool) -> Page | None:
    match result:
        case Report():
            return report_page(result, size=NOTEBOOK_BYTES) if notebook else report_page(result)
        case CompareResult():
            return make_page("Judge comparison", compare_blocks(result, page=True))
        case RankResult():
            return make_page("Which system is better?", rank_blocks(result, page=True))
        case ChooseResult():
            return make_page("Choice of judge", choose_blocks(result, page=True))
        case GateResult():
            return make_page("Gate", gate_blocks(result))
        case Bench():
            return make_page("Judge benchmark", bench_blocks(result, page=True))
        case Plan():
            return make_page("Plan of a run", plan_blocks(result))
        case RunResult():
            return make_page("Run", [*run_blocks(result), *problem_blocks(result)])
    return None


def report_page(report: Report, *, brief: bool = False, full: bool = False, size: int = PAGE_BYTES) -> Page:
    kinds = {rater.kind for part in report.criteria.values() for rater in part.raters.values()}
    title = "Judge report" if kinds - {"human"} else "Agreement report"
    page = make_page(title, report_blocks(report, brief=brief, full=full, page=True), size)
    for chapter in page.chapters:
        chapter.sections.sort(key=lambda section: _REPORT_ORDER.get(section.heading.key, 0))
    return page


def plain_page(result: Result) -> Page:
    """For a result with no page of its own, its fields as they are."""
    lines = [(name, str(value)) for name, value in result.to_dict().items()]
    return make_page(type(result).__name__, [Fields(lines)])
