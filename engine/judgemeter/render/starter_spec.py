"""The text of a starter spec."""

import json
import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass

SIM_URL = "http://127.0.0.1:8765/v1"
SCHEMA_FILE = "spec.schema.json"

_JINJA_WORDS = {
    "item",
    "self",
    "loop",
    "true",
    "false",
    "none",
    "policy",
    "caller",
    "super",
    "varargs",
    "kwargs",
}


@dataclass(frozen=True)
class PromptField:
    # The keys that lead to it, from the item down.
    path: tuple[str, ...]
    always_there: bool


def starter_toml(
    *,
    name: str,
    items: str,
    id_field: str | None,
    stratum: str | None,
    fields: Sequence[PromptField],
    provider: str | None,
    model: str | None,
) -> str:
    prompt = "\n\n".join(f"{_caption(field)}:\n{{{{ {_expression(field)} }}}}" for field in fields)
    prompt = prompt.replace("\\", "\\\\").replace('"""', '""\\"')
    ids = (
        f"id = {_quoted(id_field)}"
        if id_field
        else '# id = "..."  # Without one, ids are row numbers: keep the order.'
    )
    return f'''#:schema ./{SCHEMA_FILE}
# Edit the rubric and the labels, then:
#   judgemeter plan spec.toml             calls, cost and the first prompt; sends nothing
#   judgemeter run spec.toml --out run    judges every item; the same command resumes
#   judgemeter report run
name = {_quoted(name)}

[items]
path = {_quoted(items)}
{ids}
# stratum = {_quoted(stratum or "topic")}  # Also give figures for each value of this field.

[rubric]
version = "v1"  # Raise it when the wording changes.
system = "You are a careful grader. Give pass only if what you are shown is correct and complete."
# A Jinja2 template over an item's fields.
prompt = """
{prompt}"""

# One table a criterion; all are judged in one call.
[criteria.verdict]
description = "Is it correct and complete?"
labels = ["pass", "fail"]  # Words, or numbers such as [1, 2, 3, 4, 5].
flag = ["fail"]  # The labels that count as a defect.

{_judge(provider, model)}

# People's labels show whether the judge can be believed. `judgemeter sample` draws the items, and
# `judgemeter label` writes a blind page for each person.
# [humans]
# path = ["labels-first.csv", "labels-second.csv"]
# sampled = "random"

# `judgemeter gate` passes only if the whole interval clears the bound.
# [[gates]]
# metric = "kappa"
# min = 0.6
'''


def _judge(provider: str | None, model: str | None) -> str:
    if provider is None:
        return f"""# A simulated judge, which needs no key. Start it with `judgemeter sim`.
# For a real one, set provider to a preset (openai, anthropic, gemini, ollama, vllm, ...) and name its model.
[judges.primary]
provider = "main"
model = {_quoted(model or "simulated")}

[providers.main]
base_url = "{SIM_URL}"
# key_env = "OPENAI_API_KEY"  # The variable that holds the key.
# rpm = 500  # Limits: rpm, tpm, concurrency."""
    address = "://" in provider
    table = "main" if address else provider
    own = f'base_url = {_quoted(provider)}\n# key_env = "MY_API_KEY"  # The variable that holds the key.\n'
    return f"""[judges.primary]
provider = "{table}"
model = {_quoted(model or "")}
# params = {{ temperature = 0 }}

[providers.{table}]
{own if address else ""}# rpm = 500  # Limits: rpm, tpm, concurrency."""


def _quoted(text: str) -> str:
    """A string that TOML and Jinja2 both read as JSON does."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _caption(field: PromptField) -> str:
    words = " ".join(re.findall(r"[^\W_]+", " ".join(field.path))) or "text"
    return words[0].upper() + words[1:]


def _expression(field: PromptField) -> str:
    if not field.always_there:
        expression = f"item.get({_quoted(field.path[0])})"
        for key in field.path[1:]:
            expression = f"({expression} or {{}}).get({_quoted(key)})"
        return f'{expression} or ""'
    first, *rest = field.path
    plain = (
        first.isascii()
        and first.isidentifier()
        and not keyword.iskeyword(first)
        and first not in _JINJA_WORDS
    )
    return (first if plain else f"item[{_quoted(first)}]") + "".join(f"[{_quoted(key)}]" for key in rest)
