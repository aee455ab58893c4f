"""Ragas's result table. A row is an item, and each metric's column a criterion."""

import re
from collections.abc import Iterator
from typing import Any

from judgemeter.tables.cells import MISSING_WORDS, cell_text, name_key
from judgemeter.tables.formats.header import is_unnamed
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.formats.totals import says_total
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.tools.entries import entry, number
from judgemeter.tables.tools.item_fields import Position, item_fields, own_id

NAME = "Ragas"

_TEXTS = ("user_input", "response", "reference", "question", "answer", "ground_truth")
HEADERS = (*_TEXTS, "contexts", "persona_name")
_METRIC = re.compile(
    r"((llm|non_llm|id_based|nv|multi_modal)_)?(faithfulness|factual_correctness|noise_sensitivity|"
    r"answer_(relevancy|correctness|similarity|accuracy)|semantic_similarity|response_groundedness|"
    r"context_(precision|recall|entity_recall|relevanc[ey]|utilization)|(bleu|rouge|chrf|summary)_score|"
    r"(agent_goal|tool_call)_accuracy|topic_adherence|exact_match|string_(present|similarity)|"
    r"(domain|instance)(_specific)?_rubrics|harmfulness|maliciousness)"
    r"(_with(out)?_reference)?(\(mode=\w+\))?|nv_accuracy"
)
# Ragas writes no column for a person. A table that has one was put together by hand.
_RATER = re.compile("human|expert|gold|person|annotator|rater|judge|^label$")


def recognises(first: FileRow) -> bool:
    sample = "user_input" in first or {"question", "contexts"} <= first.keys()
    by_hand = any(_RATER.search(name_key(name)) for name in first if name != "persona_name")
    return sample and not by_hand and any(map(_is_metric, first))


def _is_metric(name: str) -> bool:
    return _METRIC.fullmatch(name_key(name)) is not None


def labels(rows: list[Any], context: ReadContext) -> Iterator[FileRow]:
    names = list(dict.fromkeys(name for row in rows for name in row if not is_unnamed(name)))
    # The metrics follow the sample's fields. A user's own metric may have any name.
    last = max(at for at, name in enumerate(names) if name in _TEXTS)
    metrics = [
        name
        for at, name in enumerate(names)
        if _is_metric(name) or (at > last and name not in context.metadata and _scores(rows, name))
    ]
    inputs = [name for name in names if name in _TEXTS]
    if [says_total(text) for name in inputs if (text := cell_text(rows[-1].get(name)))] == [True]:
        # A person has added a row of totals or means.
        rows = rows[:-1]
    for at, row in enumerate(rows, 1):
        item = item_fields({name: row.get(name) for name in names if name not in metrics})
        item["item_id"] = own_id(row, context) or Position(at)
        for name in metrics:
            # A metric that raised is stored as NaN.
            yield item | entry("ragas", "llm", name, number(row.get(name)))


def _scores(rows: list[Any], name: str) -> bool:
    cells = [
        text for row in rows if (text := cell_text(row.get(name))).casefold() not in {"", *MISSING_WORDS}
    ]
    in_range = all((found := number(text)) is not None and 0 <= found <= 10 for text in cells)
    return bool(cells) and in_range and not re.search("(^|_)(id|latency|cost|seconds)$", name_key(name))
