import shutil
import wave
from pathlib import Path

import pytest

import judgemeter
from tests.tables.saved import as_jsonl, cells, load, save

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
MARKUP = '</script><img src=x onerror="document.title=1"> & $data {{ x }}'
SPEC = {
    "rubric": {"system": "Be <b>strict</b>.", "prompt": "Grade {{ text }}"},
    "criteria": {
        "tone": {"labels": ["good", "bad"], "description": "Is it kind?"},
        "depth": {"labels": [0, 1, 2]},
    },
}

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def pages(tmp_path):
    with wave.open(str(tmp_path / "a clip.wav"), "wb") as clip:
        clip.setparams((1, 1, 8000, 0, "NONE", ""))
        clip.writeframes(bytes(8000))
    rows = [
        ["item_id", "text", "audio", "gold"],
        *([f"00{i}", f"{i} {MARKUP}", "a clip.wav", "SECRET"] for i in range(6)),
    ]
    judgemeter.sample(save(tmp_path, "items.jsonl", as_jsonl(rows)), out=tmp_path / "s.jsonl", size=3)
    files = judgemeter.label(
        SPEC, tmp_path / "s.jsonl", rater=["first", "second"], out=tmp_path / "out"
    ).files
    return {name: Path(path) for name, path in files.items()}


@pytest.fixture
def page(browser, pages):
    context = browser.new_context(offline=True)
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(pages["first"].as_uri())
    yield page
    context.close()
    assert errors == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_text_stays_text_with_the_rubric_in_view_and_media_at_hand(page, pages):
    assert MARKUP in page.inner_text("#item")
    assert "Be <b>strict</b>." in page.inner_text("#rubric")
    assert "Is it kind?" in page.inner_text("#criteria")
    assert "SECRET" not in pages["first"].read_text("utf-8")
    page.locator("audio").evaluate(
        "a => a.readyState || new Promise(done => a.onloadedmetadata = a.onerror = done)"
    )
    assert page.locator("audio").evaluate("audio => audio.duration") == 1


def test_labels_survive_a_reload_and_download_as_a_file_that_humans_reads(page, pages, tmp_path):
    item = f"00{page.inner_text('#item .text')[0]}"
    press(page, "n", "=", "1", '"', "Escape", "2", "0", "1")
    page.reload()
    assert (page.inner_text("#count"), page.inner_text("#position")) == ("1 of 3 labelled", "Item 2 of 3")
    press(page, "[", "Backspace", "ArrowLeft")
    page.click("fieldset:last-child button[value='2']")
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(tmp_path / "labels.csv")
    dataset = load(spec=SPEC | {"humans": {"path": tmp_path / "labels.csv"}})
    assert cells(dataset, "item_id", "rater", "criterion", "label") == [
        (item, "first", "depth", "2"),
        (item, "first", "tone", "bad"),
    ]
    assert dataset.items["sample_weight"].to_pylist() == ["2"]
    assert dataset.texts.labels([item])["rationale"][0].as_py() == "'=1\""
    page.goto(pages["second"].as_uri())
    assert page.inner_text("#count") == "0 of 3 labelled"


def test_the_page_says_when_it_is_done_and_when_it_cannot_save(page):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    press(page, "1", "1")
    assert "cannot keep your progress" in page.inner_text("#notice")
    press(page, *"1111")
    assert "Download the labels" in page.inner_text("#notice")
