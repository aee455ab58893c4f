"""DeepEval's test runs. A test case is an item, a metric a criterion, and the metric's model a rater."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from judgemeter.tables.formats.nested import nested
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.tools.entries import as_object, entry, failure, snake_keys, typed
from judgemeter.tables.tools.item_fields import Position, item_fields, own_id

NAME = "DeepEval"

_LISTS = ("test_cases", "conversational_test_cases", "test_results")
_NUMBERED = re.compile(r"(conversational_)?test_case_\d+")


def recognises(first: FileRow) -> bool:
    if not {"metricsData", "metrics_data", "testRunData"}.isdisjoint(first):
        return True
    return {"testCases", "conversationalTestCases"} <= first.keys() or any(
        isinstance(cases, list) and cases and isinstance(cases[0], dict) and recognises(cases[0])
        for cases in (first.get("testCases"), first.get("test_results"))
    )


def labels(rows: list[Any], context: ReadContext) -> Iterator[FileRow]:
    runs = [snake_keys(row.get("testRunData") or row) for row in rows]
    listed = [snake_keys(case) for run in runs for name in _LISTS for case in run.get(name) or []]
    cases = [case for case in listed or runs if case.get("metrics_data")]
    names = Counter(case.get("name") for case in cases)
    # DeepEval numbers the cases that have no name, and names them all alike under one test function.
    named = all(name and count == 1 and not _NUMBERED.fullmatch(name) for name, count in names.items())
    metrics = [[snake_keys(one) for one in nested(case["metrics_data"])] for case in cases]
    models = defaultdict(set)
    for metric in (one for own in metrics for one in own if one.get("evaluation_model")):
        models[metric["name"]].add(metric["evaluation_model"])
    for at, (case, own) in enumerate(zip(cases, metrics, strict=True), 1):
        fields = as_object(case.get("metadata") or case.get("additional_metadata"))
        texts = {name: case.get(name) for name in ("name", "input", "actual_output", "expected_output")}
        item = item_fields({name: text for name, text in texts.items() if text} | fields)
        item["item_id"] = own_id(fields, context) or (case["name"] if named else Position(_order(case, at)))
        for metric in own:
            usual = models[metric["name"]] if len(models[metric["name"]]) == 1 else {"deepeval"}
            yield item | _verdict(metric.get("evaluation_model") or min(usual), metric)


def _order(case: FileRow, at: int) -> int:
    """Cases are stored as they finish, so the number in a default name gives their order in the dataset."""
    found = re.fullmatch(r"test_case_(\d+)", case.get("name") or "")
    return int(found[1]) + 1 if found else at


def _verdict(rater: str, metric: FileRow) -> FileRow:
    """DeepEval counts a metric that raised as a fail. Here it is no verdict."""
    name, score = metric["name"], metric.get("score")
    if metric.get("error") or score is None:
        return failure(rater, "llm", name, metric.get("error"))
    label = {True: "pass", False: "fail"}.get(typed(metric.get("success")))
    return entry(rater, "llm", name, label, score=score, why=metric.get("reason"))
