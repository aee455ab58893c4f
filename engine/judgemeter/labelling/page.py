"""The labelling page: one HTML file with its items, style and script inside."""

import base64
import hashlib
import html
from collections.abc import Sequence
from importlib.resources import files
from string import Template

import orjson

from judgemeter.judging.template import rubric_templates
from judgemeter.labelling.tasks import Task
from judgemeter.spec.model import Spec

# `n` is left out: it opens the note.
_KEYS = "1234567890abcdefghijklmopqrstuvwxyz"


def page_html(spec: Spec, rater: str, tasks: Sequence[Task]) -> bytes:
    criteria = [
        {"name": name, "description": c.description, "labels": c.scale.labels, "keys": _keys(c.scale.labels)}
        for name, c in spec.criteria.items()
    ]
    rubric = _rubric(spec)
    # The browser stores progress under a hash of these, so only a page with the same content finds it.
    shown = [rater, criteria, rubric, sorted((task.item_id, [f.text for f in task.fields]) for task in tasks)]
    storage = f"judgemeter-labels-1-{hashlib.sha256(orjson.dumps(shown)).hexdigest()[:16]}"
    data = {"rater": rater, "storage": storage, "criteria": criteria, "rubric": rubric, "tasks": tasks}
    page, style, script = (
        files(__package__).joinpath(f"assets/page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    filled = Template(page).substitute(
        title=html.escape(spec.name or "Labelling"),
        rater=html.escape(rater),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=orjson.dumps(data).decode().replace("<", "\\u003c"),
    )
    return filled.encode()


def _keys(labels: Sequence[str]) -> list[str]:
    """The keyboard key of each label. A one-digit label is its own key, and 0 stands for a label of 10."""
    own = ["0" if label == "10" and "0" not in labels else label for label in labels]
    digits = [key for key in own if len(key) == 1 and key in _KEYS[:10]]
    if not digits:
        return [_KEYS[place : place + 1] for place in range(len(labels))]
    spare = iter(_KEYS[10:])
    return [key if key in digits else next(spare, "") for key in own]


def _rubric(spec: Spec) -> list[tuple[str, str]]:
    """The sections of the rubric as people see it, each with its caption."""
    rubric = next((one for one in spec.rubrics.values() if one.prompt or one.prompt_file), spec.rubric)
    system, prompt = rubric_templates(spec, rubric)
    sections = [
        ("Unacceptable under the policy", spec.policy.unacceptable if spec.policy else None),
        ("Instructions", system.outline() if system else None),
        ("Task", prompt.outline() if prompt else None),
        ("Version", rubric.version),
    ]
    return [(caption, text) for caption, text in sections if text]
