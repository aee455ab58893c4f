import anyio
import jinja2
import pytest

from judgemeter import JudgemeterError, load_spec
from judgemeter.judging.parts import as_messages
from judgemeter.judging.prompt import Prompter
from judgemeter.judging.replies.schema import format_instruction
from judgemeter.judging.template import Template
from judgemeter.spec.resolved import ResolvedJudge


def prompt(template, item):
    spec = load_spec({"rubric": {"prompt": template}})
    return as_messages(anyio.run(Prompter(spec, spec.rubric).prompt, item))[0]["content"]


@pytest.mark.parametrize(
    ("template", "item", "text"),
    [
        ("{{ a }} {{ b }}", {"a": "{{ b }}", "b": "<&>"}, "{{ b }} <&>"),
        ("{{ a }}", {"a": {"z": [True, None], "é": "<"}}, '{"z": [true, null], "é": "<"}'),
        (
            "{{ order.items }} {{ order.items[0].values }}",
            {"order": {"items": [{"values": 2}]}},
            '[{"values": 2}] 2',
        ),
        ("{% for line in order.items %}{{ line }}{% endfor %}", {"order": {"items": [1, 2]}}, "12"),
        ("{% for k, v in order.items() %}{{ k }}={{ v }}{% endfor %}", {"order": {"items": 1}}, "items=1"),
        (
            "{{ item.keys }} {{ item.get('get') }} {{ item.keys.copy() }}",
            {"keys": [1], "get": 2},
            "[1] 2 [1]",
        ),
        ("{# {{ gone }} #}{% raw %}{{ a }}{% endraw %}", {}, "{{ a }}"),
        ("{{ item['two words'] }}", {"two words": 0}, "0"),
        ("{{ a or '' }}{% if b is defined %}!{% endif %}.", {"a": None}, "."),
        (
            "{% for turn in chat %}{{ turn.text }};{% endfor %}",
            {"chat": [{"text": "x"}, {"text": "y"}]},
            "x;y;",
        ),
    ],
)
def test_fields_reach_the_prompt_as_text(template, item, text):
    assert prompt(template, item) == text


@pytest.mark.parametrize(
    "template", ["{{ a.b }}", "{{ a.items }}", "{{ range }}", "{{ nan }}", "{{ gone | tojson }}"]
)
def test_what_an_item_lacks_is_never_sent_as_text(template):
    with pytest.raises(JudgemeterError, match=r"rubric\.prompt"):
        prompt(template, {"a": {}, "nan": float("nan")})


@pytest.mark.parametrize(
    ("template", "fields"),
    [
        ("{{ order.items }} {{ order.items() }}", ["order.items", "order"]),
        ("{# {{ gold }} #}{{ a }}{% raw %}{{ b }}{% endraw %}{{ 'c' }}", ["a"]),
        ('{{ item["a b"] }} {{ item.c["d"].strip() }} {{ chat[0].text }}', ["a b", "c.d", "chat"]),
        ('{{ (item.get("a") or {}).get("b", c) or "" }} {{ d[e] }}', ["a.b", "c", "d", "e"]),
        (
            "{% for turn in chat if keep %}{{ loop.index }}{{ turn.text }}{{ a }}{% endfor %}",
            ["chat", "keep", "a"],
        ),
        ("{{ meta.hint }}{% for meta, n in pairs %}{{ meta.gold }}{% endfor %}", ["meta.hint", "pairs"]),
        ("{% set gold = a | trim %}{{ gold }}{% with b = c %}{{ b }}{% endwith %}", ["a", "c"]),
        ("{% macro show(gold) %}{{ gold.x }}{{ a }}{% endmacro %}{{ show(gold.hint) }}", ["a", "gold.hint"]),
        ("{{ a if b else c | default(d) }}", ["a", "b", "c", "d"]),
    ],
)
def test_a_template_lists_the_fields_that_it_reads(template, fields):
    assert [".".join(path) for path in Template(template, "prompt", {}).fields] == fields


def test_an_outline_names_fields_and_states_the_policy():
    source = """{# {{ gold }} #}{{ policy.id }}: {{ a|trim }} {%- if b %} {{ item["a b"] }}{% endif %}"""
    outline = Template(source + "{% raw %} {{ c }}{% endraw %}", "prompt", {"policy": {"id": "P"}}).outline()
    assert outline == "P: [a]  [a b] {{ c }}"


def test_shared_text_comes_first_in_one_system_message():
    parts = [("system", "Be fair."), ("system", "No lies."), ("user", "Grade it.")]
    assert as_messages(parts, "Answer in JSON.") == [
        {"role": "system", "content": "Be fair.\n\nNo lies.\n\nAnswer in JSON."},
        {"role": "user", "content": "Grade it."},
    ]


def test_a_broken_template_names_its_line():
    with pytest.raises(JudgemeterError, match="line 2 of the template"):
        prompt("fine\n{{ a ", {})


@pytest.mark.parametrize(("provider", "told"), [("openai", False), ("deepseek", True), ("llama.cpp", True)])
def test_a_judge_that_sees_no_schema_is_told_the_labels(provider, told):
    spec = load_spec(
        {"criteria": {"v": {"labels": ["a", "b"]}}, "judges": {"j": {"provider": provider, "model": "m"}}}
    )
    assert ("Labels for v: a | b" in (format_instruction(ResolvedJudge(spec, "j")) or "")) == told


class Shade(str):
    def __str__(self):
        return "as printed"


@pytest.mark.parametrize("value", ["a\r\nb {{ x }}", "", 7, Shade("raw")])
@pytest.mark.parametrize("source", ["A\r\n{{ x }}\n", " {{- x }} {# no #}{% raw %}{{ x }}{% endraw %}\n\n"])
def test_a_template_of_plain_fields_gives_what_jinja_gives(source, value):
    assert Template(source, "rubric.prompt", {}).render({"x": value}) == jinja2.Template(source).render(
        x=value
    )
