"""A labelling sheet: a long label file with the item's text beside an empty label."""

import codecs
import io
from collections.abc import Sequence

import pyarrow as pa

from judgemeter.labelling.page import Task
from judgemeter.spec.model import Spec
from judgemeter.tables.cells import find_name
from judgemeter.tables.items.seal import KEY
from judgemeter.tables.labels.described import PER_CALL
from judgemeter.tables.schema import LABEL_SCHEMA
from judgemeter.tables.write import write_csv

SHEET_CELL = 32_767


def sheet_csv(spec: Spec, rater: str, tasks: Sequence[Task]) -> bytes:
    taken = [*LABEL_SCHEMA.names, *PER_CALL, KEY]
    weighted = any(task.key for task in tasks)
    rows = []
    for task in tasks:
        texts = {f"item.{f.name}" if find_name(taken, f.name) else f.name: f.text for f in task.fields}
        for name, criterion in spec.criteria.items():
            choices = " | ".join(criterion.scale.labels)
            if criterion.description:
                choices += f" ({criterion.description})"
            asked = {"criterion": name, "label_choices": choices, "label": "", "notes": ""}
            whose = {"rater": rater, "rater_kind": "human"} | ({KEY: task.key or ""} if weighted else {})
            rows.append({"item_id": task.item_id} | texts | asked | whose)
    # Without the mark, Excel reads UTF-8 as a legacy encoding.
    stream = io.BytesIO(codecs.BOM_UTF8)
    stream.seek(0, io.SEEK_END)
    write_csv([pa.Table.from_pylist(rows)], stream)
    return stream.getvalue()
