"""The text of a starter spec."""

import json
import keyword
import os
import re
from pathlib import Path

from judgemeter.judging.template_fields import FieldPath
from judgemeter.starter.survey import Survey

SIM_URL = "http://127.0.0.1:8765/v1"
SCHEMA_FILE = "spec.schema.json"

# Names that mean something else in a template, so that a field of that name is written as item["name"].
_JINJA_WORDS = {"item", "policy", "self", "loop", "caller", "super", "varargs", "kwargs"}
_RESERVED = {*_JINJA_WORDS, "true", "false", "none", *keyword.kwlist}
_CLOUD_KEYS = {
    "bedrock": 'region = "us-east-1"  # Your region.\n# api = "anthropic"  # For Claude.\n',
    "vertex": 'project = "my-project"  # Your project\'s id.\n# api = "anthropic"  # For Claude.\n'
    'key_env = "VERTEX_TOKEN"  # From `gcloud auth print-access-token`. For long runs, use key_function.\n',
}


def starter_toml(home: Path, items: Path, found: Survey, provider: str | None, model: str | None) -> str:
    """A commented spec, to be saved in the folder `home`."""
    prompt = "\n\n".join(
        f"{_caption(path)}:\n{{{{ {_expression(path, always_there)} }}}}"
        for path, always_there in found.texts.items()
    )
    prompt = prompt.replace("\\", "\\\\").replace('"""', '""\\"')
    no_ids = '# id = "..."  # Without an id field, ids are row numbers, so keep the rows in order.'
    ids = f"id = {_quoted(found.id_field)}" if found.id_field else no_ids
    return f'''#:schema ./{SCHEMA_FILE}
# Edit the rubric and the labels, then:
#   judgemeter plan spec.toml             shows the calls, the cost and the first prompt; sends nothing
#   judgemeter run spec.toml --out run    judges every item; run it again to resume
#   judgemeter report run
name = {_quoted(home.resolve().name or "judge")}

[items]
path = {_quoted(_relative(items, home))}
{ids}
# stratum = {_quoted(found.stratum or "topic")}  # Also give figures for each value of this field.

[rubric]
version = "v1"  # Change this whenever you change the wording.
system = "You are a careful grader. Give pass only if what you are shown is correct and complete."
# A Jinja2 template over an item's fields.
prompt = """
{prompt}"""

# Add a table for each criterion. One call judges them all.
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

# `judgemeter gate` passes only if the figure's whole confidence interval is above min.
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
{own if address else _CLOUD_KEYS.get(provider, "")}# rpm = 500  # Limits: rpm, tpm, concurrency."""


def _relative(path: Path, home: Path) -> str:
    """A relative path for a file near the spec, so that both can be moved; an absolute path for any other."""
    path, home = path.resolve(), home.resolve()
    near = any(path.is_relative_to(above) for above in [home, *home.parents[:-1][:2]])
    return Path(os.path.relpath(path, home) if near else path).as_posix()


def _quoted(text: str) -> str:
    """`text` as a string literal that is valid in both TOML and Jinja2."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _caption(path: FieldPath) -> str:
    words = " ".join(re.findall(r"[^\W_]+", " ".join(path))) or "text"
    return words[0].upper() + words[1:]


def _expression(path: FieldPath, always_there: bool) -> str:
    if not always_there:
        expression = f"item.get({_quoted(path[0])})"
        for key in path[1:]:
            expression = f"({expression} or {{}}).get({_quoted(key)})"
        return f'{expression} or ""'
    first, *rest = path
    plain = first.isascii() and first.isidentifier() and first not in _RESERVED
    return (first if plain else f"item[{_quoted(first)}]") + "".join(f"[{_quoted(key)}]" for key in rest)
