"""The form of a judge's answer: as a JSON schema, and in words for providers that take no schema."""

from typing import Any

from judgemeter.judging.replies.confidence import stated_fields
from judgemeter.judging.replies.scores import ScoreScale, reply_scale
from judgemeter.spec.identity.wording import builds_own_prompt, needs_format_in_words
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge
from judgemeter.spec.rubric import Criterion, Rubric

# Some providers refuse a request for the model's inner reasoning, so this asks for a justification.
_RATIONALE = "A short justification."
_STATED = "The probability that your {} is right, as a number from 0 to 1."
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
        properties[name] = _described(_choices(criterion), _description(criterion))
    for name, field in stated_fields(judge).items():
        properties[field] = _described({"type": "number"}, _STATED.format(name))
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
    criteria = judge.spec.criteria
    # A schema holds a model to its labels even unseen, but a number's range must be read.
    asks_number = bool(stated_fields(judge)) or any(criterion.range for criterion in criteria.values())
    if not (
        needs_format_in_words(judge) or (asks_number and not (builds_own_prompt(judge) or judge.free_text))
    ):
        return None
    properties = reply_schema(judge)["properties"]
    keys = ", ".join(f'"{name}"' for name in properties)
    lines = [f"Answer with one flat JSON object and nothing else. Its keys, in this order: {keys}."]
    lines += [
        f"{name}: {field['description']}" for name, field in properties.items() if "description" in field
    ]
    lines += [
        f"Labels for {name}: {' | '.join(one.scale.labels)}"
        for name, one in criteria.items()
        if not one.range
    ]
    return "\n".join(lines)


def _description(criterion: Criterion) -> str | None:
    scale = reply_scale(criterion)
    if not isinstance(scale, ScoreScale):
        return criterion.description
    return f"A number from {scale.span_text}. {criterion.description or ''}".strip()


def _choices(criterion: Criterion) -> dict[str, Any]:
    if criterion.range:
        # Anthropic and Azure reject numeric bounds, and a server that enforced them would clip the score.
        return {"type": "number"}
    kinds = {type(label) for label in criterion.labels}
    if kinds == {bool}:
        return {"type": "boolean"}
    if kinds <= {int, float}:
        return {"type": "integer" if kinds == {int} else "number", "enum": criterion.labels}
    return {"type": "string", "enum": list(criterion.scale.labels)}


def _described(field: dict[str, Any], description: str | None) -> dict[str, Any]:
    return field | {"description": description} if description else field
