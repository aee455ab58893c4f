"""Which strata are named as weak, and the same answer from a report that computes only what it draws."""

import numpy as np
import pytest

from judgemeter.analysis.report.build import build_report
from judgemeter.analysis.settings import Settings
from judgemeter.render.report import report_blocks
from judgemeter.sources.load import load_sources
from tests.analysis.labels import part, table


def simulated(sizes, errors, seed=1):
    """Each rater gives the wrong one of two labels with its chance in `errors`, by stratum or overall."""
    draw, stratum = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    truth = draw.random(len(stratum)) < 0.5
    wrong = {
        name: draw.random(len(truth)) < np.resize(own, len(sizes))[stratum] for name, own in errors.items()
    }
    labels = {name: np.where(truth ^ own, "fail", "pass").tolist() for name, own in wrong.items()}
    return table({"topic": [f"s{number}" for number in stratum]}, **labels)


@pytest.mark.parametrize("size", [2, 6, 10])
def test_a_judge_as_good_as_people_falls_short_in_no_small_stratum(size):
    rows = simulated([size] * 40, {"h1": 0.07, "h2": 0.07, "j": 0.07})
    assert part(rows, stratum="topic").falls_short == {"j": ()}


@pytest.mark.parametrize("people", [{"h1": 0.02}, {"h1": [0.5] + [0.02] * 15, "h2": 0.02}, {}])
def test_a_report_that_is_only_drawn_draws_the_same(people):
    # s0 and s1 are the smallest strata, so no table shows them.
    rows = simulated([50, 50, *range(51, 65)], people | {"j": [0.02, 0.7] + [0.05] * 14, "k": 0.03})
    dataset = load_sources(rows, {"stratum": "topic", "flag": "fail", "sampled": "random"})
    whole, drawn = (build_report(dataset, Settings(only_drawn=only)) for only in (False, True))
    assert list(report_blocks(drawn, page=True)) == list(report_blocks(whole, page=True))
    (found,) = drawn.criteria.values()
    assert found.falls_short == ({"j": ("s1",), "k": ()} if people else None)
    if "h2" in people:
        assert any("1 of 16 strata: s0. The rubric is unclear" in one.message for one in found.findings)
