"""Which page each result gets."""

from judgemeter.render.blocks import Fields
from judgemeter.render.gate import gate_blocks
from judgemeter.render.html.bench import bench_page
from judgemeter.render.html.compare import compare_page
from judgemeter.render.html.layout import Page, outline
from judgemeter.render.html.report import NOTEBOOK_BYTES, report_page
from judgemeter.render.plan import plan_blocks
from judgemeter.render.run import problem_blocks, run_blocks
from judgemeter.results.base import Result
from judgemeter.results.bench import Bench
from judgemeter.results.compare import CompareResult
from judgemeter.results.gate import GateResult
from judgemeter.results.plan import Plan
from judgemeter.results.report import Report
from judgemeter.results.run import RunResult


def page_of(result: Result, *, notebook: bool) -> Page | None:
    match result:
        case Report():
            return report_page(result, size=NOTEBOOK_BYTES) if notebook else report_page(result)
        case CompareResult():
            return compare_page(result)
        case GateResult():
            return Page("Gate", outline(gate_blocks(result)))
        case Bench():
            return bench_page(result)
        case Plan():
            return Page("Plan of a run", outline(plan_blocks(result)))
        case RunResult():
            return Page("Run", outline([*run_blocks(result), *problem_blocks(result)]))
    return None


def plain_page(result: Result) -> Page:
    """For a result with no page of its own, its fields as they are."""
    lines = [(name, str(value)) for name, value in result.to_dict().items()]
    return Page(type(result).__name__, outline([Fields(lines)]))
