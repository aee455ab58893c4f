"""The notes that people wrote beside their labels, whether or not anyone disputes the item."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.analysis.panel.sampling import places
from judgemeter.analysis.sections.examples import top_examples
from judgemeter.analysis.sections.section import Inputs, View
from judgemeter.blocks.items import ExampleList, NoteTable, example_blocks
from judgemeter.blocks.text import Block, Heading
from judgemeter.results.criterion import CriterionReport, Notes
from judgemeter.results.wording import counted


def compute(inputs: Inputs) -> Notes | None:
    panel, texts = inputs.panel, inputs.dataset.texts
    if texts is None or not panel.all_humans:
        return None
    said = panel.codes.only((*panel.humans, *panel.primaries))
    scoring = {
        person: panel.outcomes(person) for person in panel.uncut if panel.scores[person].kind == "human"
    }
    seen = panel.codes.only(panel.humans).with_arrays(scoring).given(panel.size)[1]
    rows = texts.labels(panel.item_ids.take(seen).to_pylist())
    if "rationale" not in rows.column_names:
        return None
    rows = rows.filter(
        (pc.field("criterion") == panel.criterion)
        & pc.field("rater").isin(list(panel.all_humans))
        & (pc.field("rationale").cast(pa.string()) != "")
    )
    noted = places(panel.item_ids, pa.array(rows["item_id"].to_pylist(), panel.item_ids.type)) >= 0
    if not panel.sampling.listable(noted).any():
        return None
    # The lists of disputes show notes too, so the items on which all agree come first here.
    votes = said.packed(panel.size)
    agreed = ((votes < 0) | (votes == panel.majority[:, None])).all(axis=1)
    examples = top_examples(panel, noted * (1 + agreed), said, inputs.settings.examples)
    return Notes(int(noted.sum()), examples)


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    if notes := part.notes:
        count = f"on {counted(notes.count, 'item')}"
        yield Heading("People's notes", count)
        if view.page:
            yield NoteTable([ExampleList(f"Notes {count}", notes.count, notes.examples)])
        else:
            yield from example_blocks(notes.examples, view.full)
