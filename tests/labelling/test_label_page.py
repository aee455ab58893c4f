import csv
import json
import os
import shutil
import time
import wave
from pathlib import Path

import pytest

import judgemeter
from tests.browsers import in_both_browsers, launch_options
from tests.tables.saved import as_jsonl, cells, items_of, load, save

MARKUP = '</script><img src=x onerror="document.title=1"> & $data {{ x }}'
SPEC = {
    "rubric": {"system": "Be <b>strict</b>.", "prompt": "Grade {{ text }}"},
    "criteria": {
        "tone": {"labels": ["good", "bad"], "description": "Is it kind?"},
        "depth": {"labels": [0, 1, 2]},
    },
}
ITEMS = [{"id": f"00{i}", "text": f"Text {i}"} for i in range(4)]
PIXEL = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
CHAT = [
    {"role": "user", "content": [{"type": "image_url", "image_url": {"url": PIXEL}}]},
    {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "find", "arguments": '{"q":1}'}}]},
    {"role": "tool", "tool_call_id": "c1", "content": "Found."},
    {"role": "assistant", "content": "**Yes**\n\nאבגד\n\n```\nאבגד = 1\n```\n![a](http://127.0.0.1:9/a.png)"},
]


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
def tab(browser):
    """An offline tab, in which no script may fail and nothing may be asked of the web."""
    context = browser.new_context(offline=True)
    tab, errors = context.new_page(), []
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("request", lambda request: request.url.startswith("http") and errors.append(request.url))
    yield tab
    context.close()
    assert errors == []


@pytest.fixture
def page(tab, pages):
    tab.goto(pages["first"].as_uri())
    return tab


@pytest.fixture
def visit(tab, tmp_path):
    def write_and_open(spec, items, out="labelling"):
        tab.goto(
            Path(judgemeter.label(spec, items, rater="first", out=tmp_path / out).files["first"]).as_uri()
        )
        return tab

    return write_and_open


@pytest.fixture
def downloaded(downloads):
    def download(page, path):
        before, deadline = {*downloads.iterdir()}, time.monotonic() + 30
        page.press("#download", "Enter")
        while time.monotonic() < deadline:
            page.wait_for_timeout(50)
            new = [*{*downloads.iterdir()} - before]
            if len(new) == 1 and new[0].suffix in ("", ".csv") and new[0].stat().st_size:
                with Path(shutil.copy(new[0], path)).open(encoding="utf-8-sig", newline="") as stream:
                    return list(csv.DictReader(stream))
        pytest.fail("nothing was downloaded")

    return download


def chosen(page):
    return page.eval_on_selector_all("[aria-pressed=true]", "buttons => buttons.map(button => button.value)")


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
    assert download.value.suggested_filename == "labels-first.csv"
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


BLOCK = (
    "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('', 'SecurityError') } })"
)
FILL = """() => {
    for (let size = 1 << 22, n = 0; size; n++) {
        try { localStorage.setItem(n, "x".repeat(size)) } catch { size >>= 1 }
    }
}"""


def test_blocked_storage_is_a_warning_from_the_start_to_the_finished_page(tab, pages, downloaded, tmp_path):
    def asks_before_closing():
        return not tab.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    tab.add_init_script(BLOCK)
    tab.goto(pages["first"].as_uri())
    assert tab.inner_text("#notice.warning").startswith("Not saved")
    press(tab, *"111111")
    assert tab.inner_text("#notice.warning").startswith("Not saved")
    assert "Every item is labelled" in tab.inner_text("#notice")
    assert asks_before_closing()
    assert len(downloaded(tab, tmp_path / "labels.csv")) == 6
    assert not asks_before_closing()


@in_both_browsers
def test_full_storage_is_a_warning_until_there_is_room_and_no_label_is_lost(page):
    page.evaluate(FILL)
    press(page, "1", "1")
    assert "storage is full" in page.inner_text("#notice.warning")
    page.evaluate("localStorage.clear()")
    press(page, *"1111")
    assert page.inner_text("#notice:not(.warning)").startswith("Every item is labelled")
    page.reload()
    assert page.inner_text("#count") == "3 of 3 labelled"


def test_the_held_out_part_survives_the_download_unseen(visit, downloaded, tmp_path):
    judgemeter.sample(ITEMS, out=tmp_path / "s.jsonl", size=4, held_out=0.5)
    page = visit(SPEC, tmp_path / "s.jsonl")
    press(page, *"11" * 4)
    downloaded(page, tmp_path / "labels.csv")
    assert "held_out" not in page.content() + (tmp_path / "labels.csv").read_text("utf-8")
    parts = {item: row["sample_part"] for item, row in items_of(tmp_path / "s.jsonl").items()}
    assert [*parts.values()].count("held_out") == 2
    assert {
        row["item_id"]: row["sample_part"] for row in load(tmp_path / "labels.csv").items.to_pylist()
    } == parts


@pytest.mark.parametrize(("answer", "count"), [("They were the same", 1), ("Ignore them", 0)])
def test_a_released_pages_labels_need_a_yes_if_a_picture_is_newer(visit, tmp_path, answer, count):
    field = {"name": "photo", "text": "p.gif", "media": "image", "address": "../p.gif"}
    old = {
        "rater": "first",
        "storage": "judgemeter-labels-1-0",
        "criteria": [{"name": "tone"}, {"name": "depth"}],
    }
    old["tasks"] = [{"item_id": "a", "fields": [field]}]
    (tmp_path / "labelling").mkdir()
    path = tmp_path / "labelling" / "first.html"
    path.write_text(f'<script id="data" type="application/json">{json.dumps(old)}</script>')
    os.utime(path, (1e9, 1e9))
    (tmp_path / "p.gif").write_text("damaged")
    page = visit(SPEC | {"rubric": {}}, save(tmp_path, "items.jsonl", '{"id": "a", "photo": "p.gif"}\n'))
    page.evaluate(
        "old => Object.assign(localStorage, old)",
        {"judgemeter-labels-1-0/item/a": '{"labels": ["bad", "0"]}'},
    )
    page.reload()
    page.wait_for_selector("text=This file cannot be shown")
    assert page.inner_text("#item a") == "p.gif"
    assert page.inner_text("#count") == "0 of 1 labelled"
    page.get_by_role("button", name=answer).press("Enter")
    page.reload()
    assert (page.inner_text("#count"), page.is_visible("#message")) == (f"{count} of 1 labelled", False)


@in_both_browsers
def test_progress_survives_a_mended_rubric_and_a_download_loads_elsewhere(visit, downloaded, tmp_path):
    page = visit(SPEC, ITEMS)
    press(page, "n", *'=a,"', "Enter", "b", "Escape", "2", "0", "1", "1")
    criteria = dict(reversed(SPEC["criteria"].items()))
    visit({"rubric": {"prompt": "Grade this: {{ text }}"}, "criteria": criteria}, ITEMS)
    assert page.inner_text("#count") == "2 of 4 labelled"
    assert "rubric has changed" in page.inner_text("#message")
    rows = downloaded(page, tmp_path / "labels.csv")
    assert [row["label"] for row in rows] == ["0", "bad", "1", "good"]
    page.evaluate("localStorage.clear()")
    page.reload()
    page.set_input_files("#file", tmp_path / "labels.csv")
    page.wait_for_selector("text=Loaded 4 labels")
    assert downloaded(page, tmp_path / "again.csv") == rows
    visit(SPEC, [{"id": "x", "text": "Other"}], "other").set_input_files("#file", tmp_path / "labels.csv")
    page.wait_for_selector("text=belongs to another sample")


def test_a_download_saved_by_a_spreadsheet_is_read_right_or_refused(visit, tmp_path):
    page, text = visit(SPEC, ITEMS[:1]), "Item_ID;rater;criterion;label;notes\r000;first;tone;bad;très\r \r"
    for encoding, message, note in (("cp1252", "not UTF-8", ""), ("utf-8", "Loaded 1 label", "très")):
        page.set_input_files("#file", save(tmp_path, f"{encoding}.csv", text.encode(encoding)))
        page.wait_for_selector(f"text={message}")
        assert page.input_value("#note") == note


@pytest.mark.parametrize("in_place", [False, True])
def test_labels_that_a_released_page_stored_are_found(visit, downloaded, tmp_path, in_place):
    old = json.loads((Path(__file__).parents[1] / "fixtures" / "label-page-1.json").read_text("utf-8"))
    spec = old["spec"]
    if in_place:
        (tmp_path / "labelling").mkdir()
        script = f'<script id="data" type="application/json">{json.dumps(old["page_data"])}</script>'
        (tmp_path / "labelling" / "first.html").write_text(script)
        spec |= {"rubric": {"prompt": "Mended: {{ text }}"}}
        visit(spec, old["items"])
    page = visit(spec, old["items"])
    page.evaluate("old => Object.assign(localStorage, old)", old["local_storage"])
    page.reload()
    rows = downloaded(page, tmp_path / "labels.csv")
    assert [(row["item_id"], row["label"], row["notes"]) for row in rows] == [
        ("002", "bad", "ok"),
        ("002", "0", "ok"),
        ("001", "good", ""),
    ]


def test_notes_corrections_and_double_clicks_stay_on_their_item(visit):
    page = visit(SPEC, ITEMS)
    press(page, "1", "1", "n", *"why", "Escape")
    assert (page.inner_text("#position"), page.input_value("#note")) == ("Item 2 of 4", "")
    press(page, "ArrowLeft", "2", "0")
    assert (chosen(page), page.input_value("#note")) == (["bad", "0"], "why")
    press(page, "u", "1")
    page.dblclick("button[value='2']")
    assert (page.inner_text("#position"), chosen(page)) == ("Item 3 of 4", [])


def test_keys_work_on_other_layouts_and_the_active_criterion_is_in_view(visit):
    page = visit(SPEC | {"criteria": {f"c{i}": SPEC["criteria"]["tone"] for i in range(8)}}, ITEMS)
    for key in (
        {"key": "é", "code": "Digit2"},
        {"key": "[", "code": "Digit8", "ctrlKey": True, "altKey": True},
        {"key": "х", "code": "BracketLeft"},  # noqa: RUF001
        {"key": "т", "code": "KeyN"},
    ):
        page.dispatch_event("body", "keydown", key)
    assert (chosen(page), page.inner_text(".active legend")) == (["bad"], "c7")
    assert page.evaluate("document.activeElement.id") == "note"
    box = page.locator(".active button").first.bounding_box()
    assert page.evaluate("at => !!document.elementFromPoint(at.x + 9, at.y + 9).closest('.active')", box)


def test_a_pair_is_drawn_in_either_order_and_turned_back(visit, downloaded, tmp_path):
    spec = {
        "rubric": {"prompt": "{{ a }} or {{ b }}", "pair": ["a", "b"]},
        "criteria": {"better": {"labels": ["A", "tie", "B"], "swap": "mirror"}},
    }
    page, lefts = visit(spec, [{"id": i, "a": "worse", "b": "best"} for i in range(8)]), []
    for _ in range(8):
        lefts.append(page.inner_text(".pair .text"))
        press(page, "1" if lefts[-1] == "best" else "3")
    assert set(lefts) == {"worse", "best"}
    assert [row["label"] for row in downloaded(page, tmp_path / "labels.csv")] == ["B"] * 8


@in_both_browsers
def test_a_checklist_is_one_item_and_people_can_give_scores(visit, downloaded, tmp_path):
    spec = {
        "items": {"each": "checks"},
        "rubric": {"prompt": "{{ text }} {{ checks }}"},
        "criteria": {
            "met": {"labels": ["yes", "no"]},
            "sure": {"range": [0, 10]},
            "unmet": {"labels": ["yes", "no"], "derive": "'no' if met == 'yes' else 'yes'"},
        },
    }
    page = visit(spec, [{"id": "a", "text": "Shared", "checks": ["Short?", "Kind?"]}])
    assert page.inner_text("main").count("Shared") == 1
    assert page.locator(".entry .text").all_inner_texts() == ["Short?", "Kind?"]
    press(page, "1", *"7,5", "Enter", "2", *"11", "Enter")
    assert page.inner_text("#count") == "0 of 1 labelled"
    press(page, "Backspace", "Enter")
    assert [(r["item_id"], r["criterion"], r["label"]) for r in downloaded(page, tmp_path / "l.csv")] == [
        ("a/1", "met", "yes"),
        ("a/1", "sure", "7.5"),
        ("a/2", "met", "no"),
        ("a/2", "sure", "1"),
    ]
    dataset = load(spec=spec | {"humans": {"path": tmp_path / "l.csv"}})
    assert {("a/1", "sure", 7.5), ("a/2", "sure", 1)} <= {*cells(dataset, "item_id", "criterion", "score")}


@in_both_browsers
def test_a_transcript_is_drawn_as_turns_and_the_page_passes_axe(visit):
    rubric = {"prompt": "{{ chat | transcript }}{{ photos | image }}"}
    page = visit(SPEC | {"rubric": rubric}, [{"id": "a", "chat": CHAT, "photos": [PIXEL, PIXEL]}])
    assert page.locator("h3").all_inner_texts()[1:3] == [
        "assistant, tool call: find (c1)",
        "tool result: find (c1)",
    ]
    assert (page.locator("#item img").count(), page.inner_text("strong")) == (3, "Yes")
    assert "base64" not in page.inner_text("main")
    hebrew = page.locator("#item :is(p, pre)", has_text="אבגד")
    assert hebrew.evaluate_all("all => all.map(one => getComputedStyle(one).direction)") == ["rtl", "ltr"]
    page.click(".picture")
    assert page.locator("#large img").bounding_box()["width"] > 1000
    press(page, "1", "Escape")
    assert chosen(page) == []
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    for width, scheme in ((1280, "light"), (390, "dark")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert axe.run(page).response["violations"] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@in_both_browsers
def test_labels_survive_a_restart_of_the_browser(playwright, browser_name, pages, tmp_path):
    options = launch_options(browser_name)
    for count in (0, 1):
        context = playwright[browser_name].launch_persistent_context(tmp_path / "own", **options)
        page = context.new_page()
        page.goto(pages["first"].as_uri())
        assert page.inner_text("#count") == f"{count} of 3 labelled"
        press(page, "1", "1")
        context.close()


def test_a_number_of_several_keys_is_one_label(visit, downloaded, tmp_path):
    scales = {"stars": [*range(1, 11)], "lean": [-1, 0, 1], "credit": [0, 0.5, 1]}
    page = visit(SPEC | {"criteria": {name: {"labels": own} for name, own in scales.items()}}, ITEMS)
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    press(page, *"10", *"-1", *"0,5")
    press(page, "0", "a", "0", "n", "x", "Escape")
    press(page, "2", "1", "0")
    assert page.inner_text("#position") == "Item 3 of 4"
    page.clock.run_for(1000)
    assert page.inner_text("#position") == "Item 4 of 4"
    press(page, "1", "-", "1")
    rows = downloaded(page, tmp_path / "labels.csv")
    assert [row["label"] for row in rows] == ["10", "-1", "0.5", "10", "-1", "0", "2", "1", "0", "1", "-1"]
    assert [at for at, row in enumerate(rows) if row["notes"]] == [3, 4, 5]


def test_a_download_from_before_the_rubric_was_mended_gives_the_labels_that_still_fit(visit, tmp_path):
    page, header = visit(SPEC, ITEMS[:1]), "item_id,rater,criterion,label\n"
    gone = "000,first,depth,9\n000,first,style,plain\n"
    page.set_input_files("#file", save(tmp_path, "none.csv", header + gone))
    page.wait_for_selector("text=was not loaded")
    page.set_input_files("#file", save(tmp_path, "some.csv", f"{header}{gone}000,first,tone,bad\n"))
    page.wait_for_selector("text=Left out 2")
    assert chosen(page) == ["bad"]
