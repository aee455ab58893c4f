"""Pages in headless browsers."""

import re

import pytest

import judgemeter
from tests.analysis.labels import table
from tests.browsers import in_both_browsers
from tests.render.html.made_up import MARKUP, NOISE, SCORES, choices, marked_up, regraded, scores

ROWS = ".disputes tbody tr:visible"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    many = NOISE | {f"vendor/a-long-model-name-{i}": i / 20 for i in range(15)}
    judgemeter.report(scores(trials=1), html=folder / "plain.html", **SCORES)
    judgemeter.report(scores(40, 1, many), html=folder / "many.html", **SCORES | {"stratum": None})
    judgemeter.report(marked_up(), html=folder / "markup.html", stratum="topic", resamples=200)
    judgemeter.compare(*regraded(), by="topic", resamples=200, html=folder / "compare.html")
    for name, result in choices().items():
        (folder / f"{name}.html").write_text(result.to_html(), "utf-8")
    return folder


@pytest.fixture
def visit(browser, folder):
    """Opens a page offline. It must log nothing, and ask for nothing but itself."""
    contexts, noise = [], []

    def open_page(name, **options):
        contexts.append(browser.new_context(offline=True, **options))
        page, address = contexts[-1].new_page(), (folder / f"{name}.html").as_uri()
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(error))
        page.on("request", lambda request: request.url == address or noise.append(request.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert noise == []


@pytest.mark.parametrize("name", ["plain", "many", "markup", "compare", "rank", "choose", "bench"])
def test_a_page_fits_the_screen_and_the_paper(visit, name):
    page = visit(name)
    for width, media in ((375, "screen"), (1280, "screen"), (688, "print")):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert_each_text_fits_its_plot(page)


def assert_each_text_fits_its_plot(page):
    outside = """texts => texts.filter(text => {
        const own = text.getBoundingClientRect(), plot = text.ownerSVGElement.getBoundingClientRect();
        return own.left < plot.left - 2 || own.right > plot.right + 2;
    }).map(text => text.textContent)"""
    assert page.locator("svg text").evaluate_all(outside) == []
    overlapping = """plots => plots.flatMap(plot => {
        const texts = [...plot.querySelectorAll("text:not([transform*=rotate])")];
        const boxes = texts.map(text => text.getBoundingClientRect());
        const meet = (a, b) => a.left < b.right && b.left < a.right && Math.abs(a.y - b.y) < a.height * 0.7;
        const covered = texts.filter((_, i) => boxes.slice(0, i).some(box => meet(box, boxes[i])));
        return covered.map(text => text.textContent);
    })"""
    assert page.locator("svg").evaluate_all(overlapping) == []


def test_markup_is_shown_and_never_run(visit):
    page = visit("markup")
    assert page.title() == f"Judge report: criterion {MARKUP}"
    assert page.locator("img").count() == 0
    page.get_by_role("searchbox").first.fill("<img onerror")
    assert MARKUP in page.locator(ROWS).first.inner_text()


def test_the_filter_finds_items_by_their_text_and_by_the_kind_of_dispute(visit):
    said = {(row["rater"], row["item_id"]): row["label"] for row in scores(trials=1)}
    differ = {item for _, item in said if said["person-1", item] != said["person-2", item]}
    page = visit("plain")
    assert page.locator(ROWS).count() == 10
    page.get_by_role("button", name="Show more").click()
    assert page.locator(ROWS).count() == 60
    page.get_by_label("Who differs").select_option(label=f"People differ on {len(differ)} of 90 items")
    page.get_by_role("button", name="Show more").click()
    assert set(page.locator(f"{ROWS} .id").all_inner_texts()) == differ
    page.get_by_role("searchbox").fill(f"NUMBER{int(min(differ)[5:])}X reason")
    page.keyboard.press("Enter")
    assert page.locator(f"{ROWS} .id").all_inner_texts() == [min(differ)]
    page.get_by_role("searchbox").fill("no such words")
    assert (page.locator(ROWS).count(), page.locator("output").inner_text()) == (0, "No item matches.")


def majority_and(judge):
    """For each item on which the two people agree: their label, the judge's, and the topic."""
    said = {(row["rater"], row["item_id"]): row for row in scores(trials=1)}
    return {
        item: (row["label"], said[judge, item]["label"], row["topic"])
        for (rater, item), row in said.items()
        if rater == "person-1" and row["label"] == said["person-2", item]["label"]
    }


@in_both_browsers
def test_a_cell_of_a_confusion_matrix_lists_its_items_by_mouse_and_by_keyboard(visit):
    page, items = visit("plain"), majority_and("noisy")
    for cell, act in (((2, 1), "click"), ((3, 3), "Enter")):
        button = page.get_by_role("button", name=f"people / noisy, {cell[0]} / {cell[1]}:")
        button.click() if act == "click" else button.press(act)
        inside = {item for item, own in items.items() if own[:2] == cell}
        assert set(page.locator(".cell-items .id").all_inner_texts()) == inside != set()


def test_a_cell_of_a_comparison_lists_its_items_with_the_reasons_of_both_versions(visit):
    before, after = ({row["item_id"]: row["label"] for row in source} for source in regraded())
    page = visit("compare")
    page.get_by_role("button", name="old / new, 2 / 3:").press("Enter")
    inside = {item for item in before if (before[item], after[item]) == (2, 3)}
    assert set(page.locator(".cell-items .id").all_inner_texts()) == inside != set()
    row = " ".join(page.locator(".cell-items tbody tr").first.inner_text().split())
    assert re.search(r"An answer\..* cheap \(old\) says Reason of .* cheap \(new\) says A new reason", row)


@in_both_browsers
def test_filters_combine_and_the_one_shown_is_in_force_after_back(visit):
    page = visit("plain")
    wanted = {item for item, own in majority_and("noisy").items() if own[:2] == (2, 1)}
    topic = majority_and("noisy")[min(wanted)][2]
    wanted = {item for item in wanted if majority_and("noisy")[item][2] == topic}
    page.get_by_label("Who differs").select_option(index=4)
    page.get_by_label("Kind of error").select_option(label="people say 2, the judge says 1")
    page.get_by_label("Stratum").select_option(label=topic)
    page.get_by_role("searchbox").fill("reason")
    assert set(page.locator(f"{ROWS} .id").all_inner_texts()) == wanted
    page.goto("about:blank")
    page.go_back()
    assert page.get_by_role("searchbox").input_value() == "reason"
    assert set(page.locator(f"{ROWS} .id").all_inner_texts()) == wanted


@pytest.mark.parametrize("name", ["plain", "compare", "rank", "choose", "bench"])
def test_a_phone_shows_the_decision_the_date_and_a_table_of_contents(visit, name):
    page = visit(name, viewport={"width": 390, "height": 800})
    assert page.locator(".decision").first.bounding_box()["y"] < 250
    assert re.search(r"\d{4}-\d\d-\d\d by judgemeter \d", page.locator("header").inner_text())
    page.get_by_text("Contents").press("Enter")
    page.get_by_role("link", name="Sources").press("Enter")
    assert page.evaluate("scrollY") > 400


def barriers(page, *, colours):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    options = {"resultTypes": ["violations"], "rules": {"color-contrast": {"enabled": colours}}}
    return axe.run(page, options=options).response["violations"]


@pytest.mark.parametrize(
    ("name", "scheme"), [("plain", "light"), ("rank", "dark"), ("choose", "dark"), ("bench", "light")]
)
def test_axe_finds_no_barrier(visit, name, scheme):
    # Colours are not checked on the largest page, because the check is slow.
    assert barriers(visit(name, color_scheme=scheme), colours=name != "plain") == []


@in_both_browsers
def test_axe_finds_no_barrier_in_the_items_of_a_cell(visit):
    page = visit("compare", color_scheme="dark")
    page.get_by_role("button", name="old / new, 2 / 3:").click()
    assert barriers(page, colours=True) == []


def test_right_to_left_names_keep_their_places_in_a_caption(browser):
    names = {"h": ["pass", "fail"] * 5, "שופט": ["pass"] * 10}
    source = [row | {"rater": row["rater"].replace("h", "אדם")} for row in table(**names)]
    page = browser.new_page()
    page.set_content(judgemeter.report(source, resamples=100).to_html())
    caption = page.locator("figcaption", has_text="אדם / שופט")
    rows, columns = (caption.get_by_text(name, exact=True).bounding_box()["x"] for name in ("אדם", "שופט"))
    page.close()
    assert rows < columns


def test_long_text_unfolds(visit):
    row = visit("markup").locator(ROWS).first
    folded = row.bounding_box()["height"]
    row.get_by_label("Unfold").check()
    assert row.bounding_box()["height"] > folded


def test_without_scripts_every_row_shows_and_no_dead_control(visit):
    page = visit("plain", java_script_enabled=False)
    assert page.locator(ROWS).count() == page.locator(".disputes tbody tr").count() > 10
    assert not page.locator(".filter").is_visible()


def luminance(colour):
    """As WCAG 2 defines it."""
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)]
    red, green, blue = (p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize(
    ("scheme", "media", "dark"),
    [("light", "screen", False), ("dark", "screen", True), ("dark", "print", False)],
)
def test_the_text_of_plots_stands_out_in_light_dark_and_print(visit, scheme, media, dark):
    page = visit("plain", color_scheme=scheme)
    page.emulate_media(media=media)
    paper = luminance(
        page.locator("section").first.evaluate("node => getComputedStyle(node).backgroundColor")
    )
    inks = page.locator("svg text:not(.fill-paper)").evaluate_all(
        "all => all.map(t => getComputedStyle(t).fill)"
    )
    assert (paper < 0.1) == dark
    assert min((max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) for ink in map(luminance, set(inks))) > 4.5
    assert page.locator(".filter").is_visible() == (media == "screen")
