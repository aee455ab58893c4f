"""promptfoo results. An output is an item, an assertion's metric or type a criterion, its grader a rater."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from judgemeter.tables.cells import cell_text
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.tools.item_fields import item_fields, own_id

NAME = "promptfoo"

# Assertions that ask a model. The rest are code, and their rater is promptfoo itself.
_GRADED = (
    "llm-rubric",
    "g-eval",
    "factuality",
    "model-graded",
    "answer-relevance",
    "context-",
    "select-best",
)


def recognises(first: FileRow) -> bool:
    summary = first.get("results")
    return _is_result(first) or (isinstance(summary, dict) and {"version", "results"} <= summary.keys())


def _is_result(row: FileRow) -> bool:
    return {"testIdx", "promptIdx"} <= row.keys()


def labels(objects: list[Any], context: ReadContext) -> Iterator[FileRow]:
    results = objects if _is_result(objects[0]) else objects[0]["results"]["results"]
    several = len({result["promptIdx"] for result in results}) > 1
    tests: dict[Any, int] = {}
    trials: Counter[str] = Counter()
    for result in sorted(results, key=lambda result: (result["testIdx"], result["promptIdx"])):
        test = result.get("testCase") or {}
        fields = (result.get("vars") or {}) | (test.get("metadata") or {})
        number = tests.setdefault(result.get("repeatGroupId") or result["testIdx"], len(tests) + 1)
        # Each prompt and provider answers the same test, with an output of its own.
        item = (own_id(fields, context) or str(number)) + (f"/{result['promptIdx'] + 1}" if several else "")
        trials[item] += 1
        provider = result.get("provider") or {}
        shared = {
            "item_id": item,
            "trial": trials[item],
            "output": cell_text((result.get("response") or {}).get("output")),
            "provider": provider.get("label") or provider.get("id"),
        }
        for (rater, criterion), parts in _assertions(result, test).items():
            who = {
                "rater": rater,
                "rater_kind": "human" if rater == "human" else "llm",
                "criterion": criterion,
            }
            yield shared | who | _verdict(parts) | item_fields(fields)


def _assertions(result: Any, test: Any) -> dict[tuple[str, str], list[Any]]:
    """A test whose output never came has assertions but no results for them."""
    graded = (result.get("gradingResult") or {}).get("componentResults") or []
    parts = [part for part in graded if part.get("assertion") and not part.get("componentResults")]
    if not graded:
        asked = [inner for outer in test.get("assert") or [] for inner in outer.get("assert") or [outer]]
        parts = [{"assertion": assertion} for assertion in asked]
    grouped: dict[tuple[str, str], list[Any]] = {}
    for part in parts:
        assertion = part["assertion"]
        grouped.setdefault(
            (_grader(assertion, test), assertion.get("metric") or assertion["type"]), []
        ).append(part)
    return grouped


def _grader(assertion: Any, test: Any) -> str:
    if assertion["type"] == "human":
        return "human"
    grader = assertion.get("provider")
    if grader is None and assertion["type"].removeprefix("not-").startswith(_GRADED):
        grader = (test.get("options") or {}).get("provider")
    if isinstance(grader, dict):
        grader = grader.get("label") or grader.get("id")
    return grader if isinstance(grader, str) else "promptfoo"


def _verdict(parts: list[Any]) -> FileRow:
    """A metric passes if all its assertions do. promptfoo fails a grader's error; here it is no verdict."""
    reason = " ".join(part.get("reason") or "" for part in parts)
    if any("pass" not in part for part in parts):
        return {"label": None, "outcome": "failed"}
    if any((part.get("metadata") or {}).get("graderError") for part in parts):
        return {"label": None, "outcome": "unparseable", "detail": reason}
    return {
        "label": "pass" if all(part["pass"] for part in parts) else "fail",
        "outcome": "ok",
        "rationale": reason,
    }
