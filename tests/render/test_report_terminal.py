import io
import re

import numpy as np
import pytest
from rich.cells import cell_len
from rich.console import Console

from judgemeter.api.report import report
from judgemeter.render.report import print_report
from judgemeter.results.wording import against, number, percent
from tests.analysis.labels import rows, table


def drawn(result, width=80, **options):
    screen = Console(file=io.StringIO(), width=width)
    print_report(result, screen, **options)
    return screen.file.getvalue()


@pytest.fixture(scope="module")
def everything():
    """Labels that support every section, with long names."""
    rng = np.random.default_rng(4)
    truth = rng.integers(1, 6, 120)

    def noisy():
        return np.clip(truth + rng.integers(-1, 2, 120), 1, 5).tolist()

    fields = {"topic": ["請求書について", "refunds and returns"] * 60}
    source = table(fields, human_one=noisy()[:80], human_two=noisy()[:80])
    for judge in ("a-judge-with-a-very-long-name-2026", "second", "third"):
        for call in ({}, {"trial": 2}, {"order": "swapped"}):
            source += rows(judge, noisy(), fields=fields | {"confidence": [0.9, 0.5, 0.5] * 40}, **call)
    spec = {"criteria": {"band": {"labels": [1, 2, 3, 4, 5], "flag": [1], "tolerance": 1, "swap": "mirror"}}}
    items = [{"item_id": f"i{i}", "answer": "長い答え" * (40 + i)} for i in range(120)]
    options = {"stratum": "topic", "sampled": "random", "dawid_skene": True, "alt_test": True}
    return report(source, spec=spec, items=items, resamples=200, examples=1, **options)


@pytest.mark.parametrize("full", [False, True])
def test_a_narrow_terminal_holds_every_line_and_loses_no_figure(everything, full):
    narrow, wide = (drawn(everything, width, full=full, details=True) for width in (80, 200))
    assert max(map(cell_len, narrow.splitlines())) <= 80
    figure = re.compile(r"\S+ \[[-+\d.%]+, [-+\d.%]+\]")
    assert sorted(figure.findall(narrow)) == sorted(figure.findall(wide))
    for heading in ("Card", "Consensus", "Stability", "Position", "Dawid-Skene", "By topic", "Corrected"):
        assert f"\n{heading}" in narrow


def test_the_brief_report_stops_after_the_kappas(everything):
    text = drawn(everything, brief=True)
    assert "Against people" in text
    assert "Confusion" not in text


def test_users_text_stays_text():
    name, label = "[red]x\x1b[2J", "bad\u202e\nlabel"
    source = table(h=[label, "ok", "ok"]) + rows(name, ["ok"] * 3, fields={"rationale": ["\x1b]0;t\x07"] * 3})
    text = drawn(report(source, resamples=100))
    assert not re.search("[\x1b\x07\u202e]", text)
    assert "[red]x\\x1b[2J" in text


def test_many_judges_fit_in_two_screens():
    rng = np.random.default_rng(5)
    source = table(**{f"judge-{i}": rng.integers(0, 4, 30).tolist() for i in range(33)})
    assert len(drawn(report(source, flag=3, resamples=100)).splitlines()) < 100


def test_rounding_never_hides_which_side_a_figure_is_on():
    assert (percent(0.00004), percent(0.99996), percent(1.0)) == ("0.004%", "99.996%", "100.0%")
    assert (against(0.5981, 0.6), number(-0.001)) == ("0.598", "0.00")
