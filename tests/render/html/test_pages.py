import re
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import matplotlib
import pytest

import judgemeter
from judgemeter.blocks.text import Paragraph
from judgemeter.errors import InputError
from judgemeter.render.bench import bench_blocks
from judgemeter.render.html.svg import fitted
from judgemeter.results.bench import Bench
from tests.analysis.labels import crossed, table
from tests.render.html.made_up import (
    AWKWARD,
    MARKUP,
    SCORES,
    Parsed,
    marked_up,
    measured,
    plots,
    regraded,
    scores,
    tips,
)

ABOUT = {"items": 100, "dataset_items": 1000, "cost": None, "stops": [], "warnings": []}


@pytest.fixture(scope="module")
def result():
    return judgemeter.report(scores(), **SCORES)


@pytest.fixture(scope="module")
def html(result):
    return result.to_html()


def written(tmp_path, source, **options):
    judgemeter.report(source, html=tmp_path / "page.html", **options)
    return (tmp_path / "page.html").read_text("utf-8")


def test_a_page_opens_with_findings_and_cards_and_has_every_plot(result, html):
    text, part = Parsed(html[html.index("<main>") :]).text, result.criteria["label"]
    order = [part.findings[0].message, part.cards["cheap"].lines["Score"], "Kappa with people, against"]
    assert sorted(order, key=text.index) == order
    assert set(plots(html)) >= {
        "Kappa with people, against the ceiling",
        "Kappa, rater by rater",
        "people / cheap",
        "The consensus band",
        "Spread over trials",
        "Kappa with people, by topic",
    }


def test_each_plot_stands_in_the_section_of_its_figures(result):
    sections = re.findall(r"<section.*?</section>", result.to_html(), re.DOTALL)
    drawn = [section for section in sections if "<svg" in section]
    assert len(drawn) == 7
    assert all("<table" in section for section in drawn)


def test_judges_without_people_get_their_flag_rates_by_stratum():
    source = [row for row in scores(trials=1) if row["rater_kind"] == "llm"]
    flagged = [row["label"] == 1 for row in source if (row["rater"], row["topic"]) == ("cheap", "billing")]
    dots = tips(plots(judgemeter.report(source, **SCORES).to_html())["Share flagged, by topic"])
    assert len(dots) == 9
    assert any(tip.startswith(f"billing, cheap: {sum(flagged) / 30:.1%} [") for tip in dots)


def test_a_dot_stands_at_its_kappa_on_the_scale():
    # Agreement 0.8 where chance gives 0.5.
    person, judge = crossed([[40, 10], [10, 40]])
    svg = plots(judgemeter.report(table(human=person, judge=judge), resamples=200).to_html())[
        "Kappa with people"
    ]
    ticks = {text.text: float(text.get("x", "nan")) for text in svg.iter("text")}
    ((tip, dot),) = tips(svg).items()
    x = float(re.search(r"translate\((\S+)", dot.get("transform"))[1])
    assert tip.startswith("judge: 0.60 [")
    assert (x - ticks["0"]) / (ticks["1"] - ticks["0"]) == pytest.approx(0.6, abs=0.001)


def test_a_heat_map_has_the_first_rater_as_its_rows():
    first, second = crossed([[1800, 600], [4, 22]])
    found = judgemeter.report(table(h1=first, h2=second), labels="fail,pass", resamples=200)
    svg = plots(found.to_html())["h1 / h2"]
    at = {text.text: (float(text.get("x")), float(text.get("y"))) for text in svg.iter("text")}
    assert at["600"] == pytest.approx((at["22"][0], at["1,800"][1]), abs=1)
    assert "fail / pass: 600 items, 25.0% of the row" in tips(svg)


def test_a_page_refers_to_nothing_outside_itself_and_its_ids_are_unique(html):
    page = Parsed(html)
    ids = page.values("id")
    assert len(ids) == len(set(ids))
    assert set(page.values("href")) <= {"data:,", *(f"#{one}" for one in ids)}
    assert page.values("src") == page.values("style") == []
    assert not re.search(r"url\(|@import|https?:", html)
    (policy,) = (attributes["content"] for _, attributes in page.tags if "http-equiv" in attributes)
    assert policy.startswith("default-src 'none';")
    assert "unsafe" not in policy


def test_plots_take_every_colour_from_the_style_sheet(html):
    shapes = [shape for svg in plots(html).values() for shape in svg if shape.tag != "title"]
    assert {shape.get(paint) for shape in shapes for paint in ("fill", "stroke")} <= {None, "none"}
    assert all(shape.get("class") for shape in shapes)
    assert all(f".{name} " in html for name in {n for shape in shapes for n in shape.get("class").split()})


def test_the_callers_matplotlib_settings_neither_change_a_page_nor_are_changed(result, html):
    with matplotlib.rc_context(
        {"text.usetex": True, "font.size": 40, "axes.grid": True, "svg.fonttype": "path"}
    ):
        before = matplotlib.rcParams.copy()
        with ThreadPoolExecutor(2) as pool:
            assert list(pool.map(lambda _: result.to_html(), range(2))) == [html, html]
        assert matplotlib.rcParams.copy() == before


def test_users_text_stays_text():
    found = judgemeter.report(marked_up(), stratum="topic", resamples=200)
    with warnings.catch_warnings(action="error"):
        made = [found.to_html(), found._repr_html_()]
    for html in made:
        page = Parsed(html)
        assert "img" not in dict(page.tags)
        for piece in ("criterion", "rater cheap", "label 2", "topic billing", "field", "text", "x."):
            assert f"{piece} {MARKUP}" in page.text
        assert re.search(rf"id item-\d+ {re.escape(MARKUP)}", page.text)
        assert not re.search("[\x1b\u202e]", html)
        assert any(f"rater cheap {MARKUP}" in tip for svg in plots(html).values() for tip in tips(svg))


def test_a_page_lists_more_disputes_than_the_result_and_changes_nothing_in_it(tmp_path, result):
    also = judgemeter.report(scores(), html=tmp_path / "new" / "page.html", **SCORES)
    html = (tmp_path / "new" / "page.html").read_text("utf-8")
    assert also == result
    assert result.criteria["label"].disagreements.judges["noisy"].count > 10
    assert "capped" in result.to_html()
    assert "capped" not in html
    assert "Reason of noisy for number" in html


def test_no_examples_means_no_item_text(tmp_path):
    html = written(tmp_path, scores(), examples=0, **SCORES)
    assert "noisy differs from people" in html
    assert not re.search("An answer|Reason of|item-00", html)


def test_long_texts_are_capped_well_under_five_megabytes(tmp_path):
    source = scores(items=800, trials=1, text='"<' * 1500)
    html = written(tmp_path, source, **SCORES)
    assert 3e6 < len(html.encode()) < 4e6
    assert f"capped: it holds the {html.count('<tr data-kinds')} items" in html


@pytest.mark.parametrize(
    "raters",
    [
        {"judge": ["a", "b"]},
        {"h1": ["a", "a"], "h2": ["a", "a"], "judge": ["a", "a"]},
        {"h1": ["a", None], "judge": [None, "b"]},
        {"h1": ["a"], "judge": ["b"], "other": ["a"]},
        {"h1": [1, 1], "judge": [1, 1]},
        {"h1": list(range(60)), "h2": list(range(60))[::-1]},
    ],
)
def test_thin_or_odd_labels_still_give_a_page(raters):
    with warnings.catch_warnings(action="error"):
        html = judgemeter.report(table(**raters), resamples=200).to_html()
    assert all(name in Parsed(html).text for name in raters)
    assert not re.search(r"\b(nan|None)\b", html)


@pytest.mark.parametrize("name", ["labels.csv", "folder.html", "labels.csv/page.html"])
def test_a_bad_place_for_the_page_is_refused_and_nothing_is_lost(tmp_path, name):
    (tmp_path / "labels.csv").write_text("kept")
    (tmp_path / "folder.html").mkdir()
    with pytest.raises(InputError, match="--html"):
        judgemeter.report(scores(), html=tmp_path / name)
    assert (tmp_path / "labels.csv").read_text() == "kept"


def test_a_comparison_plots_the_shift_of_each_stratum(tmp_path):
    old = [{"item_id": i, "rater": "j", "label": 1 + i % 3, "topic": "ab"[i % 2]} for i in range(200)]
    new = [row | {"label": row["label"] + (row["topic"] == "b")} for row in old]
    judgemeter.compare(old, new, by="topic", labels=[1, 2, 3, 4], resamples=1000, html=tmp_path / "c.html")
    drawn = plots((tmp_path / "c.html").read_text("utf-8"))
    dots = {tip.partition(" [")[0]: dot.get("class") for tip, dot in tips(drawn["Shift by topic"]).items()}
    assert list(dots) == ["(all): +0.50", "a: +0.00", "b: +1.00"]
    assert dots["b: +1.00"] == "fill-red" != dots["a: +0.00"]
    assert "old / new" in drawn


def test_a_comparison_without_examples_holds_no_item_text(tmp_path):
    judgemeter.compare(*regraded(), examples=0, resamples=100, html=tmp_path / "c.html")
    assert not re.search("An answer|Reason of|item-00", (tmp_path / "c.html").read_text("utf-8"))


def test_shortened_names_can_still_be_told_apart():
    small, large, *_ = fitted(AWKWARD, 175)
    assert "-8B" in small and "-70B" in large


def test_a_benchmark_without_people_names_the_cheapest_judge_that_works():
    judges = {"small": measured(1, 0, None), "large": measured(4, 0, None)}
    judges["broken"] = replace(measured(0, 0, None), error_share=1)
    judges = {name: replace(judge, kappa=None) for name, judge in judges.items()}
    first = next(b for b in bench_blocks(Bench(judges=judges, **ABOUT)) if isinstance(b, Paragraph))
    assert "accuracy is not known. small is the cheapest, at $1.00" in first.text
    assert "Most calls of broken gave no verdict" in first.text


@pytest.mark.parametrize("least", [0, 0.02])
def test_a_benchmark_plots_kappa_against_cost_and_names_the_judges_left_out(least):
    judges = {
        "small": measured(least, 0.5, True),
        "large": measured(4, 0.8, True),
        "own": measured(None, 0.6, None),
    }
    bench = Bench(judges=judges, **ABOUT)
    drawn = plots(bench.to_html())
    assert list(tips(drawn["Kappa against cost"]))[1:] == ["large: 0.80 [0.70, 0.90] at $4.00"]
    assert len(tips(drawn["Throughput against concurrency"])) == 6
    assert "kappa: own.</p>" in bench.to_html()


def test_one_command_takes_two_peoples_sheet_to_a_page(cli, tmp_path):
    lines = [f"{i},{a},{b}" for i, (a, b) in enumerate(zip(*crossed([[18, 6], [4, 22]]), strict=True))]
    (tmp_path / "sheet.csv").write_text("\n".join(["id,first,second", *lines]))
    done = cli("report", "sheet.csv", "--human", "first", "--human", "second", "--html", "r.html", "--json")
    html = (tmp_path / "r.html").read_text("utf-8")
    assert done.stdout.startswith("{")
    assert "Wrote r.html" in done.stderr
    assert next(iter(tips(plots(html)["Kappa of each pair"]))).startswith("first / second: 0.60 [")
    assert "People differ on 10 of 50 items" in html


def test_matplotlib_loads_only_for_a_page_and_pyplot_never():
    code = (
        "import sys, judgemeter;"
        "rows = [{'item_id': i, 'a': i % 2, 'b': i % 3} for i in range(9)];"
        "found = judgemeter.report(rows, resamples=100); repr(found);"
        "assert 'matplotlib' not in sys.modules;"
        "assert '<svg' in found.to_html() and 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=180)
