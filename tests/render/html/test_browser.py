"""Pages in headless Chromium."""

import re
import shutil

import pytest

import judgemeter
from tests.render.html.made_up import MARKUP, NOISE, SCORES, marked_up, scores

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"]
ROWS = ".disputes tbody tr:visible"

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    many = NOISE | {f"vendor/a-long-model-name-{i}": i / 20 for i in range(15)}
    judgemeter.report(scores(trials=1), html=folder / "plain.html", **SCORES)
    judgemeter.report(scores(40, 1, many), html=folder / "many.html", **SCORES | {"stratum": None})
    judgemeter.report(marked_up(), html=folder / "markup.html", stratum="topic", resamples=200)
    judgemeter.compare(scores(), scores(80), by="topic", resamples=200, html=folder / "compare.html")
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


@pytest.mark.parametrize("name", ["plain", "many", "markup", "compare"])
@pytest.mark.parametrize("width", [375, 1280])
def test_a_page_fits_the_screen_and_each_text_its_plot(visit, name, width):
    page = visit(name, viewport={"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == width
    outside = """texts => texts.filter(text => {
        const own = text.getBoundingClientRect(), plot = text.ownerSVGElement.getBoundingClientRect();
        return own.left < plot.left - 8 || own.right > plot.right + 8;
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
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 688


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


def test_a_cell_of_a_confusion_matrix_lists_its_items_by_mouse_and_by_keyboard(visit):
    page, items = visit("plain"), majority_and("noisy")
    for cell, act in (((2, 1), "click"), ((3, 3), "Enter")):
        button = page.get_by_role("button", name=f"people / noisy, {cell[0]} / {cell[1]}:")
        button.click() if act == "click" else button.press(act)
        inside = {item for item, own in items.items() if own[:2] == cell}
        assert set(page.locator(".cell-items .id").all_inner_texts()) == inside != set()


def test_filters_combine_and_the_one_shown_is_in_force_after_back(visit, folder):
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


def test_a_phone_shows_the_decision_the_date_and_a_table_of_contents(visit):
    page = visit("plain", viewport={"width": 390, "height": 800})
    assert page.locator(".decision").first.bounding_box()["y"] < 400
    assert re.search(r"\d{4}-\d\d-\d\d by judgemeter \d", page.locator("header").inner_text())
    page.get_by_text("Contents").press("Enter")
    page.get_by_role("link", name="Confusion").press("Enter")
    assert page.evaluate("scrollY") > 800


@pytest.mark.parametrize(("name", "scheme"), [("plain", "light"), ("compare", "dark")])
def test_axe_finds_no_barrier(visit, name, scheme):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    # Colours are checked on the smaller page, because the check is slow.
    options = {"resultTypes": ["violations"], "rules": {"color-contrast": {"enabled": name == "compare"}}}
    assert axe.run(visit(name, color_scheme=scheme), options=options).response["violations"] == []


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
