import anyio
import pytest

from judgemeter import JudgemeterError, load_spec
from judgemeter.judging.prompt import Prompter, format_instruction


def prompt(template, item):
    return anyio.run(Prompter(load_spec({"rubric": {"prompt": template}})).messages, item)[0]["content"]


@pytest.mark.parametrize(
    ("template", "item", "text"),
    [
        ("{{ a }} {{ b }}", {"a": "{{ b }}", "b": "<&>"}, "{{ b }} <&>"),
        ("{{ a }}", {"a": {"z": [True, None], "é": "<"}}, '{"z": [true, null], "é": "<"}'),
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


def test_a_broken_template_names_its_line():
    with pytest.raises(JudgemeterError, match="line 2 of the template"):
        prompt("fine\n{{ a ", {})


@pytest.mark.parametrize(("provider", "told"), [("openai", False), ("deepseek", True), ("llama.cpp", True)])
def test_a_judge_that_sees_no_schema_is_told_the_labels(provider, told):
    spec = load_spec(
        {"criteria": {"v": {"labels": ["a", "b"]}}, "judges": {"j": {"provider": provider, "model": "m"}}}
    )
    assert ("Labels for v: a | b" in (format_instruction(spec, "j") or "")) == told
