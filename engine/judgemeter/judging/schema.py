"""The form of a judge's answer: as a JSON schema, and in words for providers that take no schema."""

from typing import Any

from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge
from judgemeter.spec.rubric import Criterion, Rubric
from judgemeter.spec.wording import needs_format_in_words

# Some providers refuse a request for the model's inner reasoning, so this asks for a justification.
_RATIONALE = "A short justification."
_EXTRAS = {
    "quote": "The passage of the item that decides the verdict, copied exactly; empty if there is none.",
    "confidence": "How sure you are of the verdict.",
}


def extra_fields(spec: Spec, rubric: Rubric) -> list[str]:
    """The unscored fields of a reply. A verdict under a policy always quotes its evidence."""
    extra = rubric.extra
    return [*extra, "quote"] if spec.policy and "quote" not in (*extra, *spec.criteria) else extra


def reply_schema(judge: ResolvedJudge) -> dict[str, Any]:
    """A flat object with fixed keys. Models write them in order, so the reason comes before the verdict."""
    properties = {"rationale": _described({"type": "string"}, _RATIONALE)}
    for name, criterion in judge.spec.criteria.items():
        properties[name] = _described(_choices(criterion), criterion.description)
    for name in extra_fields(judge.spec, judge.rubric):
        properties[name] = _described({"type": "string"}, _EXTRAS.get(name))
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def format_instruction(judge: ResolvedJudge) -> str | None:
    """How to answer, for a judge that may see no schema. Nothing is added to prompts that users build."""
    if not needs_format_in_words(judge):
        return None
    properties = reply_schema(judge)["properties"]
    keys = ", ".join(f'"{name}"' for name in properties)
    lines = [f"Answer with one flat JSON object and nothing else. Its keys, in this order: {keys}."]
    lines += [
        f"{name}: {field['description']}" for name, field in properties.items() if "description" in field
    ]
    lines += [f"Labels for {name}: {' | '.join(scale.labels)}" for name, scale in judge.spec.scales.items()]
    return "\n".join(lines)


def _choices(criterion: Criterion) -> dict[str, Any]:
    kinds = {type(label) for label in criterion.labels}
    if kinds == {bool}:
        return {"type": "boolean"}
    if kinds <= {int, float}:
        return {"type": "integer" if kinds == {int} else "number", "enum": criterion.labels}
    return {"type": "string", "enum": list(criterion.scale.labels)}


def _described(field: dict[str, Any], description: str | None) -> dict[str, Any]:
    return field | {"description": description} if description else field
