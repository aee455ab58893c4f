"""Reads a rubric's labelled examples."""

from dataclasses import dataclass, field
from typing import Any

from judgemeter.errors import InputError, did_you_mean, excerpt
from judgemeter.spec.model import Spec
from judgemeter.spec.rubric import Rubric
from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import cell_text, find_name, listed
from judgemeter.tables.formats.records import read_rows
from judgemeter.tables.items.read import field_of
from judgemeter.tables.schema import ERROR_COLUMNS, OWN_FIELD, REASON_COLUMNS

Row = dict[str, Any]


@dataclass
class LabelledExample:
    # Its file and row, for messages.
    place: str
    item_id: str | None
    item: Row
    labels: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Whether it comes from an export of errors.
    was_error: bool = False

    @property
    def answer(self) -> str:
        lines = [f"Correct label for {name}: {label}" for name, label in self.labels.items()]
        return "\n".join([*lines, *(f"Reason: {note}" for note in dict.fromkeys(self.notes))])


def read_examples(spec: Spec, rubric: Rubric, shown: set[str]) -> list[LabelledExample]:
    """The rows of one item make one example. `shown` are the fields in the prompt, which are never a note."""
    examples: dict[str, LabelledExample] = {}
    for path in map(spec.locate, rubric.example_files):
        for batch in read_rows(path):
            for index, row in enumerate(batch.rows):
                place, item = batch.place(index), _item(spec, row, shown)
                ids = (field_of(row, name) for name in ("item_id", spec.items.id or "id"))
                item_id = next(filter(None, (cell_text(one).strip() for one in ids)), None)
                example = examples.setdefault(repr(item), LabelledExample(place, item_id, item))
                for name, label in _labels(spec, row, place).items():
                    if example.labels.setdefault(name, label) != label:
                        raise InputError(f"{place}: {example.place} gives this item another label. Keep one.")
                example.was_error |= bool(cell_text(row.get("judge_label")))
                reasons = [name for name in row if name not in item and find_name(REASON_COLUMNS, name)]
                if OWN_FIELD + "note" in row:
                    reasons.append("note")
                example.notes += filter(None, (cell_text(row.get(name)).strip() for name in reasons))
    if rubric.example_files and not examples:
        raise InputError(f"{listed(rubric.example_files)} holds no examples. Add some, or remove `examples`.")
    return list(examples.values())


def _item(spec: Spec, row: Row, shown: set[str]) -> Row:
    """The row without its label and note. An export has renamed the item's own fields of those names."""
    about = [*ERROR_COLUMNS, *REASON_COLUMNS, *spec.criteria]
    own = {name.removeprefix(OWN_FIELD): value for name, value in row.items() if name.startswith(OWN_FIELD)}
    kept = {name: value for name, value in row.items() if name in shown or not find_name(about, name)}
    # A header may differ from the template's name in case or spacing, as in an items file.
    respelled = {name: row[spelled] for name in sorted(shown) if (spelled := find_name(row, name))}
    return respelled | kept | own


def _labels(spec: Spec, row: Row, place: str) -> dict[str, str]:
    named, label = (cell_text(field_of(row, name)).strip() for name in ("criterion", "label"))
    if label and (named or len(spec.criteria) == 1):
        criterion = find_name(spec.criteria, named) if named else next(iter(spec.criteria))
        if criterion is None:
            raise InputError(
                f'{place}: "{excerpt(named)}" is not a criterion. Write one of {listed(spec.criteria)}.'
            )
        texts = {criterion: label}
    else:
        texts = {name: text for name in spec.criteria if (text := cell_text(field_of(row, name)).strip())}
    if not texts:
        raise InputError(
            f"{place}: this example has no label. Give it a field named after its criterion "
            f"({listed(spec.criteria)}), or the fields criterion and label."
        )
    labels = {}
    for name, text in texts.items():
        scale = spec.scales[name]
        is_score = scale.range is not None and label_number(text) is not None
        labels[name] = scale.match(text) or (text if is_score else "")
        if not labels[name]:
            hint = did_you_mean(text, scale.labels) or " Correct it."
            raise InputError(
                f'{place}: "{excerpt(text, 40)}" is not a label of {name} ({listed(scale.labels)}).{hint}'
            )
    return labels
