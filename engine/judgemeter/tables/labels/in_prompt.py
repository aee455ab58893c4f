"""Keeps the items that a judge's prompt contains out of that judge's labels."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.results.notice import Notice
from judgemeter.results.wording import counted
from judgemeter.tables.cells import listed
from judgemeter.tables.dataset import Dataset, JudgeInfo
from judgemeter.tables.schema import IN_PROMPT


@dataclass(frozen=True)
class ItemsInPrompt:
    judge: str
    items: tuple[str, ...]

    def warnings(self) -> Iterator[Notice]:
        yield Notice(
            "in_prompt",
            f"The figures of {self.judge} leave out {counted(len(self.items), 'item')} that its prompt "
            f"contains, as an example or pasted in ({listed(self.items, 5)}).",
        )


def marked_in_prompt(rows: pa.Table, judges: Mapping[str, JudgeInfo]) -> pa.Table:
    """Rows of the label table, in which those of such items have the outcome IN_PROMPT and no verdict."""
    for name, judge in judges.items():
        if not judge.in_prompt:
            continue
        shown = pc.is_in(rows["item_id"], pa.array(judge.in_prompt, pa.string()))
        shown = pc.and_(shown, pc.equal(rows["rater"], name))
        for at, column in enumerate(rows.column_names):
            if column in ("outcome", "label", "detail", "score", "confidence"):
                cells = pc.if_else(shown, IN_PROMPT if column == "outcome" else None, rows[column])
                rows = rows.set_column(at, column, cells)
    return rows


def without_prompt_items(dataset: Dataset) -> Dataset:
    """Removes the rows that the judges' records or the outcomes mark, and notes their items on each judge."""
    labels = marked_in_prompt(dataset.labels, dataset.judges)
    shown = pc.equal(labels["outcome"], IN_PROMPT)
    if not pc.any(shown).as_py():
        return dataset
    items: dict[str, dict[str, None]] = {}
    for row in labels.select(["rater", "item_id"]).filter(shown).to_pylist():
        items.setdefault(row["rater"], {})[row["item_id"]] = None
    judges = {
        name: replace(dataset.judges.get(name, JudgeInfo()), in_prompt=(*ids,)) for name, ids in items.items()
    }
    dataset = replace(dataset, labels=labels.filter(pc.invert(shown)), judges={**dataset.judges, **judges})
    return dataset.with_facts(*(ItemsInPrompt(name, judge.in_prompt) for name, judge in judges.items()))
