"""From labels as given to the label table."""

from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa

from judgemeter.errors import InputError, did_you_mean, excerpt
from judgemeter.spec.scale import Scale
from judgemeter.tables.cells import MISSING_WORDS, listed
from judgemeter.tables.coded import Coded, Codes, Mask, as_codes, first_true
from judgemeter.tables.dataset import Dataset, JudgeInfo
from judgemeter.tables.labels.described import (
    call_column,
    call_measures,
    item_columns,
    short_fields,
    texts_of,
)
from judgemeter.tables.labels.raw import Given
from judgemeter.tables.labels.repeats import without_repeats
from judgemeter.tables.labels.scales import match_label
from judgemeter.tables.schema import LABEL_SCHEMA


def pairs_of(first: Coded, second: Coded) -> tuple[Codes, list[tuple[str, str]]]:
    """For each row, its place in the list of the distinct pairs that the two columns hold."""
    width = len(second.values)
    encoded = pa.array(first.codes.astype(np.int64) * width + second.codes).dictionary_encode()
    pairs = [(first.texts[key // width], second.texts[key % width]) for key in encoded.dictionary.to_pylist()]
    return as_codes(encoded.indices), pairs


def stated_labels(given: Given) -> Coded:
    """The label cells, emptied where the file says that the call gave no verdict."""
    return _replaced(given.label, given.outcome.where(lambda outcome: outcome not in ("", "ok")), "")


def to_dataset(
    given: Given, scales: Mapping[str, Scale], people: Collection[str], keep: Collection[str]
) -> Dataset:
    """Criteria without a scale are left out. `keep` names metadata that stays however long it is."""
    human = given.rater.where(people.__contains__)
    wanted = given.criterion.where(scales.__contains__)
    cells = stated_labels(given)
    codes, pairs = pairs_of(given.criterion, cells)
    matched = [
        match_label(scales[criterion], text) if criterion in scales else None for criterion, text in pairs
    ]
    strays = [
        "" if found or text.casefold() in MISSING_WORDS else text
        for found, (_, text) in zip(matched, pairs, strict=True)
    ]
    label, stray = Coded.of(codes, [found or "" for found in matched]), Coded.of(codes, strays)
    scored, off = label.filled(), stray.filled() & wanted
    wrong = first_true(off & human)
    if wrong is not None:
        raise _off_scale(given, wrong, scales)
    said = Coded.of(codes, [found or text for found, text in zip(matched, strays, strict=True)])
    keys = [given.item, given.rater, given.criterion, given.trial, given.order]
    kept = without_repeats(keys, said, lambda one, other: _conflict(given, one, other))
    off |= ~scored & given.outcome.where("ok".__eq__)
    unstated = given.outcome.where(lambda outcome: outcome in ("", "ok"))
    kept &= wanted & (scored | ~human | ~unstated)
    # A row that an LLM left empty counts towards its total, as a call with no answer.
    outcome = _replaced(
        _replaced(_replaced(given.outcome, unstated, "failed"), off, "unparseable"), scored, "ok"
    )
    trials = np.array([int(text) for text in given.trial.texts], np.int32)
    columns = {
        "item_id": given.item,
        "rater": given.rater,
        "criterion": given.criterion,
        "rater_kind": Coded.of(human.view(np.int8), ["llm", "human"]),
        "order": given.order,
        "label": label,
        "outcome": outcome,
    }
    arrays = {name: column.take(kept).to_arrow() for name, column in columns.items()}
    arrays["trial"] = pa.array(trials[given.trial.codes[kept]])
    rows = given.rows[kept]
    arrays = {name: arrays[name] for name in LABEL_SCHEMA.names} | call_measures(given, rows)
    if detail := _detail(given, stray, off):
        arrays["detail"] = detail.take(kept).to_arrow()
    labels = pa.table(arrays)
    items = item_columns(given, keep)
    present = given.criterion.counts()
    return Dataset(
        labels=labels,
        items=short_fields(items, keep),
        scales={name: scale for name, scale in scales.items() if name in present},
        judges=_judges(given),
        warnings=given.notices,
        texts=texts_of(given, rows, items, labels),
    )


def _replaced(column: Coded, where: Mask, text: str) -> Coded:
    if not where.any():
        return column
    codes = np.where(where, np.int32(len(column.values)), column.codes)
    return Coded.of(codes, [*column.texts, text])


def _detail(given: Given, stray: Coded, off: Mask) -> Coded | None:
    stated = call_column(given, given.rows, "detail") if "outcome" in given.shape.keys else None
    if not off.any():
        return stated
    found = stray.map(lambda text: text and f'"{excerpt(text, 40)}" is not on the scale')
    if stated is None:
        return found
    codes = np.where(off, found.codes, stated.codes.astype(np.int32) + len(found.texts))
    return Coded.of(codes, [*found.texts, *stated.texts])


def _judges(given: Given) -> dict[str, JudgeInfo]:
    served = call_column(given, given.rows, "model_served")
    models: dict[str, list[str]] = {}
    for rater, model in pairs_of(given.rater, served)[1] if served else ():
        if model:
            models.setdefault(rater, []).append(model)
    return {rater: JudgeInfo(models_served=tuple(sorted(found))) for rater, found in models.items()}


def _off_scale(given: Given, row: int, scales: Mapping[str, Scale]) -> InputError:
    text, criterion = given.label.at(row), given.criterion.at(row)
    labels = scales[criterion].labels
    whose = "" if given.shape.long else f", from {excerpt(given.rater.at(row))},"
    return InputError(
        f'{given.place(row)}: "{excerpt(text, 40)}"{whose} is not a label of {criterion} ({listed(labels)}).'
        f"{did_you_mean(text, labels) or ' Correct it, or leave the cell empty.'}"
    )


def _conflict(given: Given, one: int, other: int) -> InputError:
    return InputError(
        f"{given.place(other)}: "
        f'{excerpt(given.rater.at(other))} gives the item "{excerpt(given.item.at(other))}" '
        f'the label "{excerpt(given.label.at(other), 40)}" for {given.criterion.at(other)}, but '
        f'"{excerpt(given.label.at(one), 40)}" at {given.place(one).rpartition(", ")[2]}. '
        "Keep one, or number them in a trial column."
    )
