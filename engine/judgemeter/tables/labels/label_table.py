"""Matches a file's raw labels to their scales, which gives the label table."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from judgemeter.errors import InputError, SeveralReadings, did_you_mean, excerpt
from judgemeter.spec.scale import Numbers, Scale, label_number
from judgemeter.tables.cells import MISSING_WORDS, decimal_point, listed
from judgemeter.tables.coded import Coded, IntArray, Mask, as_ints, first_true
from judgemeter.tables.dataset import Dataset, JudgeInfo
from judgemeter.tables.labels import other_columns
from judgemeter.tables.labels.in_prompt import without_prompt_items
from judgemeter.tables.labels.raw import RawLabels
from judgemeter.tables.labels.repeats import without_repeats
from judgemeter.tables.labels.scales import match_label
from judgemeter.tables.labels.shape import without_repeats_if
from judgemeter.tables.schema import HARD_ITEMS, IN_PROMPT, LABEL_SCHEMA, PANEL, RATER_ROLE, SCORE
from judgemeter.tables.scores import cut_scores, with_score_texts


def pairs_of(first: Coded, second: Coded) -> tuple[IntArray, list[tuple[str, str]]]:
    """The distinct pairs of values in two columns, preceded by each row's index into that list."""
    width = len(second.values)
    encoded = pa.array(first.codes.astype(np.int64) * width + second.codes).dictionary_encode()
    pairs = [(first.texts[key // width], second.texts[key % width]) for key in encoded.dictionary.to_pylist()]
    return as_ints(encoded.indices), pairs


def stated_labels(raw: RawLabels) -> Coded:
    """The label cells, emptied where the file says that the call gave no verdict."""
    return emptied(raw.label, raw.outcome.where(lambda outcome: outcome not in ("", "ok")))


def emptied(column: Coded, where: Mask) -> Coded:
    return _replaced(column, where, "")


def score_numbers(cells: Coded) -> Numbers:
    return np.array([label_number(decimal_point(text)) for text in cells.texts], float)[cells.codes]


def _scores(raw: RawLabels, scales: Mapping[str, Scale], human: Mask) -> tuple[Numbers, Coded]:
    """Each row's score, and the cells that are no number or, from a judge, outside the range."""
    cells = emptied(raw.score or raw.label, raw.outcome.where(lambda outcome: outcome not in ("", "ok")))
    scores = score_numbers(cells)
    for name, scale in scales.items():
        if scale.range:
            # People may use another range, unless the judges' threshold is to cut their scores too.
            bound = raw.criterion.where(name.__eq__) & (~human | bool(scale.threshold))
            scores[bound & ((scores < scale.range[0]) | (scores > scale.range[1]))] = np.nan
    strays = emptied(cells, ~np.isnan(scores) | cells.where(lambda text: text.casefold() in MISSING_WORDS))
    row = first_true(strays.filled() & human & raw.criterion.where(scales.__contains__))
    if row is not None:
        raise InputError(
            f'{raw.place(row)}: "{excerpt(strays.at(row), 40)}", from {excerpt(raw.rater.at(row))}, is not '
            f"a score of {raw.criterion.at(row)}. Write a number within its range, or leave the cell empty."
        )
    return scores, strays


def to_dataset(
    raw: RawLabels, scales: Mapping[str, Scale], people: Collection[str], keep: Collection[str]
) -> Dataset:
    """Criteria without a scale are left out. The metadata columns in `keep` are kept even if long."""
    human = raw.rater.where(people.__contains__)
    wanted = raw.criterion.where(scales.__contains__)
    cells = stated_labels(raw)
    codes, pairs = pairs_of(raw.criterion, cells)
    matched = [
        match_label(scales[criterion], text) if criterion in scales else None for criterion, text in pairs
    ]
    strays = [
        "" if found or text.casefold() in MISSING_WORDS else text
        for found, (_, text) in zip(matched, pairs, strict=True)
    ]
    label, stray = Coded.of(codes, [found or "" for found in matched]), Coded.of(codes, strays)
    scored, off = label.filled(), stray.filled() & wanted
    scores = None
    if raw.score is not None:
        scores, bad = _scores(raw, scales, human)
        off &= np.isnan(scores)
    wrong = first_true(off & human)
    if wrong is not None:
        raise _off_scale(raw, wrong, scales)
    said = Coded.of(codes, [found or text for found, text in zip(matched, strays, strict=True)])
    if scores is not None:
        refused = bad.filled()
        label, stray, said = (
            emptied(label, refused),
            stray.replaced_by(bad, refused),
            with_score_texts(said, scores),
        )
        scored, off = (scored & ~refused) | ~np.isnan(scores), off | (refused & wanted)
    keys = [raw.item, raw.rater, raw.criterion, raw.trial, raw.order]
    kept = without_repeats(keys, said, lambda one, other: _conflict(raw, one, other))
    off |= ~scored & raw.outcome.where("ok".__eq__)
    unstated = raw.outcome.where(lambda outcome: outcome in ("", "ok"))
    kept &= wanted & (scored | ~human | ~unstated)
    # A row that an LLM left empty counts towards its total, as a call with no answer.
    outcome = _replaced(
        _replaced(_replaced(raw.outcome, unstated, "failed"), off, "unparseable"), scored, "ok"
    )
    trials = np.array([int(text) for text in raw.trial.texts], np.int32)
    columns = {
        "item_id": raw.item,
        "rater": raw.rater,
        "criterion": raw.criterion,
        "rater_kind": Coded.of(human.view(np.int8), ["llm", "human"]),
        "order": raw.order,
        "label": label,
        "outcome": outcome,
    }
    arrays = {name: column.take(kept).to_arrow() for name, column in columns.items()}
    arrays["trial"] = pa.array(trials[raw.trial.codes[kept]])
    rows = raw.rows[kept]
    arrays = {name: arrays[name] for name in LABEL_SCHEMA.names} | other_columns.call_measures(raw, rows)
    if scores is not None:
        arrays[SCORE] = pa.array(scores[kept], mask=np.isnan(scores[kept]))
    if detail := _detail(raw, stray, off):
        arrays["detail"] = detail.take(kept).to_arrow()
    labels = cut_scores(pa.table(arrays), scales)
    items = other_columns.item_columns(raw, keep)
    present = raw.criterion.counts()
    own_scales = {name: scale for name, scale in scales.items() if name in present}
    dataset = Dataset(
        labels=labels,
        items=other_columns.short_fields(items, keep),
        scales=own_scales,
        judges=_judges(raw),
        facts=(*raw.notices, replace(raw.reading, criteria=tuple(own_scales))),
        texts=other_columns.texts_of(raw, rows, items, labels),
    )
    return without_prompt_items(dataset) if IN_PROMPT in raw.outcome.texts else dataset


def _replaced(column: Coded, where: Mask, text: str) -> Coded:
    if not where.any():
        return column
    codes = np.where(where, np.int32(len(column.values)), column.codes)
    return Coded.of(codes, [*column.texts, text])


def _detail(raw: RawLabels, stray: Coded, off: Mask) -> Coded | None:
    stated = other_columns.call_column(raw, raw.rows, "detail") if "outcome" in raw.shape.roles else None
    if not off.any():
        return stated
    found = stray.map(lambda text: text and f'"{excerpt(text, 40)}" is not on the scale')
    if stated is None:
        return found
    codes = np.where(off, found.codes, stated.codes.astype(np.int32) + len(found.texts))
    return Coded.of(codes, [*found.texts, *stated.texts])


def _judges(raw: RawLabels) -> dict[str, JudgeInfo]:
    served = other_columns.call_column(raw, raw.rows, "model_served")
    models: dict[str, list[str]] = {}
    for rater, model in pairs_of(raw.rater, served)[1] if served else ():
        if model:
            models.setdefault(rater, []).append(model)
    judges = {rater: JudgeInfo(models_served=tuple(sorted(found))) for rater, found in models.items()}
    roles = other_columns.call_column(raw, raw.rows, RATER_ROLE)
    for rater, role in pairs_of(raw.rater, roles)[1] if roles else ():
        if role in (PANEL, HARD_ITEMS):
            judges[rater] = replace(judges.get(rater, JudgeInfo()), role=role)
    return judges


def _off_scale(raw: RawLabels, row: int, scales: Mapping[str, Scale]) -> InputError:
    text, criterion = raw.label.at(row), raw.criterion.at(row)
    labels = scales[criterion].labels
    remedy = " Correct it, leave the cell empty, or declare the scale with --labels."
    whose = "" if raw.shape.long else f", from {excerpt(raw.rater.at(row))},"
    return InputError(
        f'{raw.place(row)}: "{excerpt(text, 40)}"{whose} is not a label of {criterion} ({listed(labels)}).'
        f"{did_you_mean(text, labels) or remedy}"
    )


def _conflict(raw: RawLabels, one: int, other: int) -> InputError:
    cells = raw.label.replaced_by(raw.score, raw.score.filled()) if raw.score else raw.label
    problem = (
        f"{raw.place(other)}: "
        f'{excerpt(raw.rater.at(other))} gives the item "{excerpt(raw.item.at(other))}" '
        f'the label "{excerpt(cells.at(other), 40)}" for {raw.criterion.at(other)}, but '
        f'"{excerpt(cells.at(one), 40)}" at {raw.place(one).rpartition(", ")[2]}. '
        "Keep one, or number them in a trial column."
    )
    readings = [] if raw.grid.tool else without_repeats_if(raw.grid, raw.shape)
    return SeveralReadings(problem, readings) if readings else InputError(problem)
