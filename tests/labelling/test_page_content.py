"""What a labelling page holds, and when it may be replaced. No browser is needed."""

import csv
import io
import json
import re
from pathlib import Path

import pytest

import judgemeter
from judgemeter.errors import InputError
from judgemeter.judging.template import Template
from judgemeter.labelling.page.markdown import markdown_html

CRITERIA = {"tone": {"labels": ["good", "bad"]}}
ITEM = {"id": "a", "text": "Hello", "judgeVerdict": "SECRET", "gpt4_eval": "SECRET", "other": "SECRET"}


def written(folder, rubric, items, **options):
    spec = {"rubric": rubric, "criteria": CRITERIA}
    result = judgemeter.label(spec, items, rater="me", out=folder, **options)
    return result, Path(result.files["me"]).read_text("utf-8")


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


@pytest.mark.parametrize("sheet", [False, True])
def test_a_prompt_function_decides_what_is_shown(tmp_path, sheet):
    def prompt(item):
        item.pop("other")
        return f"Grade {item['text'].upper()} {item['meta']['topic']}"

    item = ITEM | {"meta": {"topic": "Cats", "hint": "SECRET"}}
    result, page = written(tmp_path, {"prompt_function": prompt}, [item], sheet=sheet)
    assert result.shown == ("text", "meta.topic")
    assert "SECRET" not in page


def test_a_function_that_cannot_be_loaded_leaves_the_names_to_go_by(tmp_path):
    result, _ = written(tmp_path, {"prompt_function": "no_such_module:prompt"}, [ITEM])
    assert result.shown == ("text", "other")
    assert [notice.code for notice in result.warnings] == ["fields_guessed"]


@pytest.mark.parametrize("sheet", [False, True])
@pytest.mark.parametrize(
    "rubric",
    [
        {"messages_column": "chat"},
        {"messages_column": "chat", "system": "Be fair to {{ id }}."},
        {"prompt": "{{ chat | transcript }}"},
        {"prompt": "{% for m in chat %}{{ m.content }}{% endfor %}{% if false %}{{ other }}{% endif %}"},
    ],
)
def test_extra_keys_of_a_message_and_fields_in_an_untaken_branch_are_hidden(tmp_path, rubric, sheet):
    chat = [{"role": "user", "content": "Howdy", "reward": "SECRET"}]
    _, page = written(tmp_path, rubric, [ITEM | {"chat": chat}], sheet=sheet)
    assert "Howdy" in page
    assert "SECRET" not in page


@pytest.mark.parametrize(
    "rubric",
    [
        {"prompt": "{{ chat[:-1] | transcript }} {{ answers[0] }}"},
        {"prompt": "{% for m in chat if m.role != 'system' %}{{ m.content }}{% endfor %}{{ answers[0] }}"},
        {"prompt_function": lambda item: repr([item["chat"][:2], item["answers"][0].upper()])},
    ],
)
def test_entries_of_a_list_that_the_judge_does_not_see_are_hidden(tmp_path, rubric):
    turns = {"user": "Howdy", "assistant": "Well met", "system": "SECRET"}
    chat = [{"role": role, "content": text} for role, text in turns.items()]
    _, page = written(tmp_path, rubric, [{"id": "a", "chat": chat, "answers": ["Forty-two", "SECRET"]}])
    assert [text in page for text in ("Howdy", "Well met", "Forty-two", "SECRET")] == [True] * 3 + [False]


def test_an_entry_that_a_condition_picks_by_its_text_is_shown(tmp_path):
    prompt = "{% for one in steps if one.kind == 'final' %}{{ one.text }}{% endfor %}{{ steps[0].text }}"
    steps = [{"kind": "draft", "text": "Howdy"}, {"kind": "final", "text": "Well met"}]
    _, page = written(tmp_path, {"prompt": prompt}, [{"id": "a", "steps": steps}])
    assert "Howdy" in page and "Well met" in page


@pytest.mark.parametrize(
    ("source", "outline"),
    [
        ("{% if a %}Yes {{ b | upper }}{% else %}No{% endif %}", "Yes [b]"),
        ("{{ 'strict' if a else 'mild' }} {{ b if a else c }}", "strict [b]"),
        ("{% for rule in ['x', 'y'] %}{{ rule }}{% endfor %}", "xy"),
        ("{% set own = b ~ '!' %}{{ own }} {{ item['b'] }}", "[own] [b]"),
        ("{% for one in c %}- {{ one }}\n{% endfor %}", "- [one]"),
        ("{{ {'text': 'Be brief.'}[b] }}", "Be brief."),
    ],
)
def test_the_rubric_takes_the_items_branches(source, outline):
    assert Template(source, "prompt", {}).outline({"a": True, "b": "text", "c": [1, 2]}) == outline


def test_another_samples_page_is_not_replaced_and_its_download_has_its_own_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "p.png").write_text(name)
        (tmp_path / name / "items.jsonl").write_text('{"id": "a", "photo": "p.png"}\n')
    _, page = written("labelling", {}, "one/items.jsonl")
    with pytest.raises(InputError, match=r"another sample.*--out labelling-2"):
        written("labelling", {}, "two/items.jsonl")
    assert Path("labelling/me.html").read_text("utf-8") == page
    first, second = data_of(page), data_of(written("labelling-2", {}, "two/items.jsonl")[1])
    assert first["download"] == "labels-me.csv" != second["download"]
    assert first["storage"] != second["storage"]
    assert data_of(written("labelling", {}, "one/items.jsonl")[1])["download"] == "labels-me.csv"


def test_a_new_seed_or_a_hidden_column_keeps_the_progress(tmp_path):
    rubric = {"prompt": "{{ text }}"}
    before = data_of(written(tmp_path, rubric, [ITEM])[1])
    after = data_of(written(tmp_path, rubric, [ITEM | {"other": "changed"}], seed=3)[1])
    assert after["storage"] == before["storage"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("**a** <img src=x onerror=y>", "&lt;img src=x onerror=y&gt;"),
        ("![a](http://example.com/a.png)", "<a href="),
        ("**So** 2*3*4 = (a)*b*c, x**2+y**2", "<strong>So</strong> 2*3*4 = (a)*b*c, x**2+y**2"),
        ("1. a\n3. b", '<li dir="auto" value="3">b'),
        ("| a | b |\n|-|-|\n| 1 | 2 |", '<td dir="auto">2'),
        ("*a* [b](javascript:alert(1))", "[b](javascript:alert(1))"),
        ("*a*\n\n[b]: http://example.com", "[b]: http://example.com"),
        ("*a* \\(x\\) __init__ &amp;\n  b", "\\(x\\) __init__ &amp;amp;\n  b"),
    ],
)
def test_markdown_fetches_nothing_and_drops_nothing(text, kept):
    assert kept in markdown_html(text)
    assert "<img" not in markdown_html(text)


def test_a_table_that_would_lose_a_cell_stays_plain_text():
    assert markdown_html("| a | b |\n|-|-|\n| size | |x| + 1 |") is None


@pytest.mark.parametrize("as_text", [False, True])
def test_a_sheet_shows_tool_calls_as_turns(tmp_path, as_text):
    chat = [
        {
            "role": "user",
            "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}],
        },
        {
            "role": "assistant",
            "tool_calls": [{"id": "c", "function": {"name": "find", "arguments": '{"q":1}'}}],
        },
        {"role": "tool", "tool_call_id": "c", "content": "Found."},
    ]
    item = {"id": "a", "chat": json.dumps(chat) if as_text else chat}
    _, sheet = written(tmp_path, {"prompt": "{{ chat | transcript }}"}, [item], sheet=True)
    assert next(csv.DictReader(io.StringIO(sheet)))["chat"] == (
        "[user]\n(image, which only the labelling page can show)\n\n"
        '[assistant, tool call: find (c)]\n{\n  "q": 1\n}\n\n'
        "[tool result: find (c)]\nFound."
    )


def test_a_field_that_only_decides_a_condition_is_hidden(tmp_path):
    prompt = "{% if other == 'SECRET' %}Be strict.{% endif %} {{ text if gpt4_eval else '' }}"
    result, page = written(tmp_path, {"prompt": prompt}, [ITEM])
    assert result.shown == ("text",)
    assert "Be strict." in page and "SECRET" not in page


@pytest.mark.parametrize(
    "rubric",
    [
        {"prompt": "{{ text }} {% if id != 'b' %}{{ meta.hint }}{% endif %}"},
        {"prompt_function": lambda item: item["text"] + (item["meta"]["hint"] if item["id"] != "b" else "")},
    ],
)
def test_a_value_that_the_judge_sees_on_other_items_only_is_hidden(tmp_path, rubric):
    hints = {"a": "Howdy", "b": "SECRET", "c": "A hint that is a whole sentence."}
    items = [{"id": item, "text": "Hello", "meta": {"hint": hint}} for item, hint in hints.items()]
    _, page = written(tmp_path, rubric, items)
    assert [hint in page for hint in hints.values()] == [True, False, True]


def test_another_column_of_the_same_rows_is_another_sample(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    items = [{"id": "a", "ask": "Why?", "old": "Because.", "new": "Who knows."}]
    first = data_of(written("one", {"prompt": "{{ ask }} {{ old }}"}, items)[1])
    with pytest.raises(InputError, match="another sample"):
        written("one", {"prompt": "{{ ask }} {{ new }}"}, items)
    second = data_of(written("two", {"prompt": "{{ ask }} {{ new }}"}, items)[1])
    assert first["storage"] != second["storage"] and first["download"] != second["download"]
    assert data_of(written("one", {"prompt": "{{ old }}"}, items)[1])["storage"] == first["storage"]


def pair_page(folder, pair, labels=("A", "B"), fields=None, criteria=None):
    spec = {
        "rubric": {"prompt": "A: {{ %s }} B: {{ %s }}" % pair, "pair": sorted(pair)},  # noqa: UP031
        "criteria": {"better": {"labels": list(labels), "swap": "mirror"}} | (criteria or {}),
    }
    items = [{"id": i, pair[0]: "one", pair[1]: "two"} | (fields or {}) for i in range(8)]
    result = judgemeter.label(spec, items, rater="me", out=folder)
    return data_of(Path(result.files["me"]).read_text("utf-8")), [notice.code for notice in result.warnings]


@pytest.mark.parametrize(
    ("pair", "labels", "captions"),
    [
        (("chosen", "rejected"), "AB", ("first of the pair", "second of the pair")),
        (("small_model", "big_model"), "AB", ("first of the pair", "second of the pair")),
        (("answer_a", "answer_b"), "AB", ("answer_a", "answer_b")),
        (("new_text", "old_text"), ("new", "old"), ("new_text", "old_text")),
    ],
)
def test_a_pairs_names_are_shown_only_if_they_tell_nothing_or_are_the_labels(
    tmp_path, pair, labels, captions
):
    page, warnings = pair_page(tmp_path, pair, labels)
    assert warnings == []
    assert page["rubrics"] == [[["Task", "A: [{}] B: [{}]".format(*captions)]]]
    assert {task["swapped"] for task in page["tasks"]} == {True, False}
    for task in page["tasks"]:
        texts = ("two", "one") if task["swapped"] else ("one", "two")
        drawn = [(field["side"], field["name"], field["blocks"][0]["text"]) for field in task["fields"]]
        assert drawn == [*zip((0, 1), captions, texts, strict=True)]


@pytest.mark.parametrize(
    "beside",
    [
        {"fields": {"audio_a": "a.wav"}},
        {"fields": {"clip1": "a.wav", "clip2": "b.wav"}},
        {"criteria": {"a_is_safe": {"labels": ["yes", "no"]}}},
    ],
)
def test_a_pair_keeps_its_order_if_something_else_belongs_to_one_side(tmp_path, beside):
    page, warnings = pair_page(tmp_path, ("text_a", "text_b"), **beside)
    assert not any(task["swapped"] for task in page["tasks"])
    assert warnings == ["pair_not_swapped"]
