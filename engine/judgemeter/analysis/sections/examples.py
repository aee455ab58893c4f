"""Chooses example items, and fills in their text and the raters' reasons."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from judgemeter.analysis.panel.crowd import ByRater
from judgemeter.analysis.panel.panel import Panel
from judgemeter.results.criterion import CriterionReport, Example
from judgemeter.spec.scale import LabelCodes
from judgemeter.tables.dataset import Texts
from judgemeter.tables.schema import SAMPLE_FIELDS

Examples = tuple[Example, ...]

LONGEST_TEXT = 2000
# If more people than this labelled an item, their labels are shown as counts.
MOST_NAMES = 12
_NOT_TEXT = {"item_id", *SAMPLE_FIELDS}


def top_examples(
    panel: Panel, width: NDArray[Any], said: Mapping[str, LabelCodes], limit: int, judge: str | None = None
) -> tuple[Example, ...]:
    """The `limit` items with the largest `width` above 0, each with its code in every array of `said`.

    `judge` is given where the items are its errors against people.
    """
    disputed = np.flatnonzero(panel.sampling.listable(width > 0))
    chosen = disputed[np.argsort(-width[disputed], kind="stable")[:limit]]
    strata, names, codes = panel.sampling.strata, panel.sampling.stratum_names, ByRater.of(said)
    return tuple(
        Example(
            panel.item_ids[item].as_py(),
            _labels(panel, codes.at(item)),
            _stratum=None if strata is None else names[strata[item]],
            _error=None if judge is None else _error(panel, judge, item),
        )
        for item in chosen.tolist()
    )


def _error(panel: Panel, judge: str, item: int) -> str:
    people, own = panel.spell(panel.majority[item]), panel.spell(panel.codes[judge][item])
    return f"people say {people}, the judge says {own}"


def _labels(panel: Panel, said: Mapping[str, int]) -> dict[str, str]:
    labels = {name: panel.spell(code) for name, code in said.items()}
    people = [labels[name] for name in labels if panel.kinds.get(name) == "human"]
    if len(people) <= MOST_NAMES:
        return labels
    tally = ", ".join(f"{people.count(label)} {label}" for label in panel.scale.labels if label in people)
    return {"people": tally} | {
        name: text for name, text in labels.items() if panel.kinds.get(name) != "human"
    }


def with_texts(
    criteria: Mapping[str, CriterionReport], keys: Sequence[str], texts: Texts
) -> dict[str, CriterionReport]:
    """Fills in the text of the examples in the sections `keys`, reading the source once."""
    found: list[Example] = []

    def collect(examples: Examples) -> Examples:
        found.extend(examples)
        return examples

    for part in criteria.values():
        change_examples(part, keys, collect)
    ids = list(dict.fromkeys(example.item_id for example in found))
    if not ids:
        return dict(criteria)
    fill = text_filler(texts, ids)

    def fill_all(criterion: str, examples: Examples) -> Examples:
        return tuple(fill(criterion, example) for example in examples)

    return {name: change_examples(part, keys, partial(fill_all, name)) for name, part in criteria.items()}


def text_filler(texts: Texts | None, ids: Sequence[str]) -> Callable[[str, Example], Example]:
    """Reads the items `ids`, and returns a function that fills in an example of a criterion."""
    if texts is None or not ids:
        return lambda _, example: example
    items = {row["item_id"]: row for row in texts.items(ids).to_pylist()}
    reasons: dict[tuple[str, str, str], str] = {}
    for row in texts.labels(ids).to_pylist():
        if (reason := row.get("rationale") or row.get("note")) and row.get("order") != "swapped":
            trial = row.get("trial") or 1
            reasons[row["criterion"], row["item_id"], trial_name(row["rater"], trial)] = _shortened(reason)
            if trial == 1:
                reasons[row["criterion"], row["item_id"], row["rater"]] = _shortened(reason)

    def fill(criterion: str, example: Example) -> Example:
        row = items.get(example.item_id, {})
        shown = {k: _shortened(v) for k, v in row.items() if k not in _NOT_TEXT and v not in (None, "")}
        places = {name: (criterion, example.item_id, name) for name in example.labels}
        given = {name: reasons[key] for name, key in places.items() if key in reasons}
        return replace(example, fields=shown or None, rationales=given or None)

    return fill


def trial_name(rater: str, trial: int) -> str:
    return f"{rater} #{trial}"


def _shortened(value: object) -> str:
    text = value if isinstance(value, str) else orjson.dumps(value, default=str).decode()
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"


def change_examples(
    part: CriterionReport, keys: Sequence[str], change: Callable[[Examples], Examples]
) -> CriterionReport:
    """A copy of `part` in which `change` has replaced each tuple of examples in the sections `keys`."""

    def visit(value: Any) -> Any:
        if isinstance(value, tuple):
            return change(value) if value and isinstance(value[0], Example) else tuple(map(visit, value))
        if isinstance(value, dict):
            return {key: visit(inner) for key, inner in value.items()}
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{f.name: visit(getattr(value, f.name)) for f in fields(value)})
        return value

    return replace(part, **{key: visit(getattr(part, key)) for key in keys})
