"""Hashes that show whether a judge has changed. They come from the spec alone, and no user code is run."""

import hashlib
import json
from pathlib import Path

from judgemeter.errors import SpecError
from judgemeter.spec.identity.code import source_of
from judgemeter.spec.load import prompt_template
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge


def digest(value: object) -> str:
    """A short hash of any JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def fingerprints(spec: Spec, name: str) -> dict[str, str]:
    """One hash each for the judge's rubric, prompt, parameters and model.

    Stored runs and calibration records hold these, so what goes into them must never change for a spec that
    is valid today: a new key may enter a hash only where the spec sets it.
    """
    judge = ResolvedJudge(spec, name)
    rubric, own = judge.rubric, judge.settings
    criteria = {
        key: [criterion.scale.labels, criterion.description, criterion.pattern, criterion.swapped]
        if criterion.range is None
        else [{"range": criterion.range}, criterion.description, criterion.pattern, bool(criterion.swap)]
        for key, criterion in spec.criteria.items()
    }
    policy = spec.policy and [spec.policy.id, spec.policy.version, spec.policy.unacceptable]
    asked = [own.confidence] if own.confidence in ("logprobs", "stated") else []
    parts = {
        "rubric": [rubric.version, criteria, rubric.parse_function, rubric.extra, rubric.pair, policy],
        "prompt": [
            rubric.system,
            prompt_template(spec, rubric),
            rubric.prompt_function,
            rubric.messages_column,
        ],
        "parameters": [own.params, None if own.function else judge.response_format, *asked],
        "model": [own.model, own.function, own.version],
    }
    if judge.example_files:
        parts["examples"] = [_file_hash(spec.locate(path)) for path in judge.example_files]
    return {key: digest(part) for key, part in parts.items()}


def _file_hash(file: Path) -> str:
    try:
        return hashlib.sha256(source_of(file)).hexdigest()
    except OSError as error:
        raise SpecError(f"{file}: {error.strerror}. Check the path that `examples` gives.") from None
