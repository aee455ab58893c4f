"""Flattens a result to its figures, so that two results can be compared whatever their order."""

import math

# A list whose entries have these fields is keyed by them, not by position.
_IDENTITY = ("item_id", "a", "b", "old", "new", "metric", "against", "judge", "criterion", "label", "code")
# Sentences, and what a run knows about its judges and a label file cannot.
_NOT_FIGURES = {"message", "reason", "cards", "warnings", "sources", "fields", "rationales", "differences"}
_NOT_FIGURES |= {"model", "models_served", "rubric_version", "fingerprint", "next_step"}


def figures(value, path=()):
    """{path: number or word} for every leaf of a result's JSON."""
    if isinstance(value, dict):
        parts = {key: inner for key, inner in value.items() if key not in _NOT_FIGURES}
    elif isinstance(value, list):
        parts = {}
        for position, entry in enumerate(value):
            name = _identity(entry) or position
            parts[(name, position) if name in parts else name] = entry
    else:
        return {path: value}
    return {k: v for key, inner in parts.items() for k, v in figures(inner, (*path, key)).items()}


def _identity(entry):
    return isinstance(entry, dict) and tuple(
        entry[key] for key in _IDENTITY if isinstance(entry.get(key), str)
    )


def assert_same(found, expected):
    assert len(expected) > 10
    pairs = {path: (found.get(path, "absent"), expected.get(path, "absent")) for path in {*found, *expected}}
    wrong = [f"{path}: {a} != {b}" for path, (a, b) in pairs.items() if not _close(a, b, path[-1])]
    assert not wrong, "\n".join(sorted(wrong)[:25])


def _close(a, b, field):
    """The ends of an interval get more room, because resampling works in float32."""
    if not (isinstance(a, float) and isinstance(b, float)):
        return a == b
    return math.isclose(a, b, abs_tol=1e-5 if field in ("low", "high") else 1e-7)
