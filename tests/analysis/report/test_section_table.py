"""A section needs only its functions, its entry in the table and its field in the result."""

import dataclasses
import io
import re
import subprocess
import sys

import pytest
from rich.console import Console

import judgemeter
from judgemeter.analysis.report import build
from judgemeter.analysis.report.table import SECTIONS
from judgemeter.analysis.sections.section import Section
from judgemeter.blocks.charts import Shares
from judgemeter.blocks.text import Heading, Paragraph
from judgemeter.render.report import print_report
from judgemeter.results.base import section
from judgemeter.results.criterion import CriterionReport, Finding
from tests.analysis.labels import table
from tests.render.html.made_up import SCORES, plots, scores

LABELS = table({"topic": list("aaab")}, human=[1, 0, None, None], judge=[1, 0, 0, 1])


@dataclasses.dataclass(frozen=True)
class WithUnlabelled(CriterionReport):
    unlabelled: int | None = section()


def compute(inputs):
    return int((inputs.panel.human_count == 0).sum())


def blocks(part, view):
    if part.unlabelled:
        yield Heading("Still to label")
        yield Paragraph(f"{part.unlabelled} items wait for a person.")


def findings(part, inputs):
    if part.unlabelled:
        yield Finding("unlabelled", "note", "Label the rest.")


def charts(part, view):
    yield Shares("The backlog", {"items": []}, axis="share of items")


@pytest.fixture
def add_section(monkeypatch):
    monkeypatch.setattr(build, "CriterionReport", WithUnlabelled)

    def add(**options):
        monkeypatch.setitem(SECTIONS, "unlabelled", Section(compute, blocks, findings, charts, **options))

    return add


def printed(result, **options):
    screen = Console(file=io.StringIO(), width=110)
    print_report(result, screen, **options)
    return screen.file.getvalue()


def page_section(html, heading):
    (found,) = (one for one in re.findall(r"<section.*?</section>", html, re.DOTALL) if heading in one)
    return found


def test_a_new_section_reaches_the_json_the_terminal_and_the_page(add_section):
    add_section()
    result = judgemeter.report(LABELS, stratum="topic", resamples=100)
    part = result.to_dict()["criteria"]["label"]
    assert part["unlabelled"] == 2
    assert part["findings"][-1]["code"] == "unlabelled"
    assert "unlabelled" not in part["strata"]["a"]
    assert "Still to label\n  2 items wait for a person." in printed(result)
    assert "The backlog" not in printed(result)
    assert "Still to label" not in printed(result, brief=True)
    shown = page_section(result.to_html(), "Still to label")
    assert "2 items wait for a person." in shown
    assert list(plots(shown)) == ["The backlog"]


def test_its_entry_can_put_it_in_the_strata_the_brief_report_and_the_headline(add_section):
    add_section(rank=0, core=True, brief=True)
    part = judgemeter.report(LABELS, stratum="topic", resamples=100).criteria["label"]
    assert {name: stratum.unlabelled for name, stratum in part.strata.items()} == {"a": 1, "b": 1}
    assert part.findings[0].code == "unlabelled"
    assert "Still to label" in printed(judgemeter.report(LABELS, brief=True, resamples=100), brief=True)


def test_a_reworded_heading_keeps_its_plots_and_its_place_on_the_page(monkeypatch):
    entry = SECTIONS["calibration"]

    def reworded(part, view):
        heading, *rest = entry.blocks(part, view)
        return [dataclasses.replace(heading, text="Reworded"), *rest]

    monkeypatch.setitem(SECTIONS, "calibration", dataclasses.replace(entry, blocks=reworded))
    html = judgemeter.report(scores(items=30, trials=1), **SCORES).to_html()
    assert list(plots(page_section(html, "Reworded"))) == ["Kappa with people, against the ceiling"]
    assert html.index("Reworded") < html.index("Raters")


def test_the_json_of_a_report_loads_nothing_that_draws():
    code = (
        "import sys, judgemeter;"
        "rows = [{'item_id': i, 'a': i % 2, 'b': i % 3} for i in range(9)];"
        "judgemeter.report(rows, resamples=100).to_dict();"
        "assert not {'rich', 'jinja2', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=180)
