"""Where the pages of version 0.1.0 kept their labels: under a hash of all that they showed.

The hash must come out as it did then, so nothing here may follow changes to today's page.
"""

import hashlib
import re
from typing import Any

import orjson

from judgemeter.labelling.page.keys import label_keys
from judgemeter.labelling.tasks import Field
from judgemeter.spec.load import prompt_template
from judgemeter.spec.model import Spec
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.items.fields import media_kind, reveals_label
from judgemeter.tables.items.read import field_of
from judgemeter.tables.schema import SAMPLE_FIELDS

PREFIX = "judgemeter-labels-1-"


def released_storage(spec: Spec, rater: str, fields: dict[str, list[Field]]) -> str:
    criteria = [
        {
            "name": name,
            "description": criterion.description,
            "labels": criterion.scale.labels,
            "keys": label_keys(criterion.scale.labels, reserved="n"),
        }
        for name, criterion in spec.criteria.items()
    ]
    texts = sorted((item, [field.text for field in own]) for item, own in fields.items())
    return PREFIX + hashlib.sha256(orjson.dumps([rater, criteria, _rubric(spec), texts])).hexdigest()[:16]


def released_fields(spec: Spec, rows: dict[str, FileRow], names: list[str], people: list[str]) -> list[str]:
    """The fields that such a page showed by default."""
    revealing = [*spec.criteria, *spec.judges, *people, *filter(None, [spec.items.author, spec.items.id])]
    safe = [name for name in names if not reveals_label(name, revealing)]
    template = f"{spec.rubric.system or ''}\n{prompt_template(spec, spec.rubric) or ''}"
    code = " ".join(re.findall(r"\{[{%](.*?)[%}]\}", template, re.DOTALL))
    code = re.sub(r"""(?:\[|\.get\()\s*["'](.*?)["']\s*[\])]""", r".\1", code.replace(" or {})", ""))
    code = re.sub(r"\bitem\.", "", code)
    places = {}
    for name in dict.fromkeys([*names, *(name.partition(".")[0] for name in names)]):
        nested = "" if name in names else r"(?!\.)"
        if found := re.search(rf"(?<![\w.]){re.escape(name)}(?!\w){nested}", code, re.IGNORECASE):
            places[name] = found.start()
    used = sorted((name for name in places if name not in SAMPLE_FIELDS), key=places.__getitem__)
    used = used or [*filter(None, [spec.rubric.messages_column])]
    media = [
        n for n in safe if any(media_kind(field_of(row, n)) not in (None, "link") for row in rows.values())
    ]
    return list(dict.fromkeys([*used, *media])) if used else safe


def _rubric(spec: Spec) -> list[tuple[str, str]]:
    policy: dict[str, Any] = spec.policy.model_dump() if spec.policy else {}

    def placeholder(found: re.Match[str]) -> str:
        quoted = re.findall(r"""["']([^"']+)["']""", found[1]) if "item" in found[1] else []
        name = ".".join(quoted) or re.split(r"[\s|]", found[1].strip())[0]
        stated = policy.get(name.removeprefix("policy.")) if name.startswith("policy.") else None
        return str(stated or f"[{name}]")

    def readable(template: str | None) -> str:
        text = re.sub(r"\{%.*?%\}|\{#.*?#\}", "", template or "", flags=re.DOTALL)
        return re.sub(r"\{\{-?(.*?)\}\}", placeholder, text, flags=re.DOTALL).strip()

    parts = [
        ("Unacceptable under the policy", policy.get("unacceptable") or ""),
        ("Instructions", readable(spec.rubric.system)),
        ("Task", readable(prompt_template(spec, spec.rubric))),
        ("Version", spec.rubric.version or ""),
    ]
    return [(caption, text) for caption, text in parts if text]
