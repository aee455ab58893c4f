"""A few items to read, with their text and the raters' reasons."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np
import orjson
from numpy.typing import NDArray

from judgemeter.analysis.panel.panel import ABSENT, Panel
from judgemeter.results.agreement import Example
from judgemeter.results.report import CriterionReport
from judgemeter.spec.scale import LabelCodes
from judgemeter.tables.dataset import Texts
from judgemeter.tables.schema import SAMPLE_COLUMNS

Tree = TypeVar("Tree")

LONGEST_TEXT = 2000
# A crowd's labels of one item are shown as counts.
MOST_NAMES = 12
_NOT_TEXT = {"item_id", *SAMPLE_COLUMNS}


def widest(
    panel: Panel, width: NDArray[Any], said: Mapping[str, LabelCodes], limit: int
) -> tuple[Example, ...]:
    """The `limit` items with the largest `width` above 0, each with its code in every array of `said`."""
    disputed = np.flatnonzero(width > 0)
    chosen = disputed[np.argsort(-width[disputed], kind="stable")[:limit]]
    return tuple(
        Example(panel.item_ids[item].as_py(), _labels(panel, said, item)) for item in chosen.tolist()
    )


def _labels(panel: Panel, said: Mapping[str, LabelCodes], item: int) -> dict[str, str]:
    labels = {name: panel.spell(codes[item]) for name, codes in said.items() if codes[item] != ABSENT}
    people = [labels[name] for name in labels if panel.kinds.get(name) == "human"]
    if len(people) <= MOST_NAMES:
        return labels
    tally = ", ".join(f"{people.count(label)} {label}" for label in panel.scale.labels if label in people)
    return {"people": tally} | {name: text for name, text in labels.items() if name not in panel.humans}


def with_texts(criteria: Mapping[str, CriterionReport], texts: Texts) -> dict[str, CriterionReport]:
    """The reports with their examples' text filled in, from one reading of the source."""
    quoting = {name: (part.disagreements, part.stability) for name, part in criteria.items()}
    ids = list(dict.fromkeys(example.item_id for example in _examples(tuple(quoting.values()))))
    if not ids:
        return dict(criteria)
    items = {row["item_id"]: row for row in texts.items(ids).to_pylist()}
    reasons: dict[tuple[str, str, str], str] = {}
    for row in texts.labels(ids).to_pylist():
        if (reason := row.get("rationale") or row.get("note")) and row.get("order") != "swapped":
            trial = row.get("trial") or 1
            reasons[row["criterion"], row["item_id"], trial_name(row["rater"], trial)] = _cut(reason)
            if trial == 1:
                reasons[row["criterion"], row["item_id"], row["rater"]] = _cut(reason)

    def filler(criterion: str) -> Callable[[Example], Example]:
        def fill(example: Example) -> Example:
            row = items.get(example.item_id, {})
            shown = {k: _cut(v) for k, v in row.items() if k not in _NOT_TEXT and v not in (None, "")}
            keys = {name: (criterion, example.item_id, name) for name in example.labels}
            given = {name: reasons[key] for name, key in keys.items() if key in reasons}
            return replace(example, fields=shown or None, rationales=given or None)

        return fill

    filled = {name: _mapped(parts, filler(name)) for name, parts in quoting.items()}
    return {
        name: replace(part, disagreements=filled[name][0], stability=filled[name][1])
        for name, part in criteria.items()
    }


def trial_name(rater: str, trial: int) -> str:
    return f"{rater} #{trial}"


def _cut(value: object) -> str:
    text = value if isinstance(value, str) else orjson.dumps(value, default=str).decode()
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"


def _examples(tree: object) -> Iterator[Example]:
    found: list[Example] = []

    def note(example: Example) -> Example:
        found.append(example)
        return example

    _mapped(tree, note)
    return iter(found)


def _mapped(tree: Tree, change: Callable[[Example], Example]) -> Tree:
    """A copy of nested results with `change` applied to every example."""
    copy: Any = tree
    if isinstance(tree, Example):
        copy = change(tree)
    elif isinstance(tree, tuple):
        copy = tuple(_mapped(part, change) for part in tree)
    elif isinstance(tree, dict):
        copy = {key: _mapped(part, change) for key, part in tree.items()}
    elif is_dataclass(tree) and not isinstance(tree, type):
        copy = replace(tree, **{f.name: _mapped(getattr(tree, f.name), change) for f in fields(tree)})
    result: Tree = copy
    return result
