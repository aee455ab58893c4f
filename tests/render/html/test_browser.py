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
