"""Chooses each rater's threshold: from `--threshold`, else the spec, else its run or the run's export."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from judgemeter.errors import InputError, did_you_mean
from judgemeter.sources.options import as_list
from judgemeter.spec.scale import Scale, label_number
from judgemeter.spec.thresholds import threshold_labels, threshold_problem
from judgemeter.tables.cells import find_name, listed
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.labels.label_table import pairs_of, score_numbers
from judgemeter.tables.labels.raw import RawLabels
from judgemeter.tables.labels.scores import Who, score_column
from judgemeter.tables.schema import SCORE, SCORE_THRESHOLD
from judgemeter.tables.scores import has_floats

Cuts = tuple[float, ...]
# An inferred scale lists its words by the alphabet. Only if one of these comes last is it the high label.
_HIGH_WORDS = {"pass", "passed", "yes", "y", "true", "good", "positive", "relevant", "valid", "success"}


def parse_thresholds(option: Any) -> dict[str | None, Cuts]:
    """The cut points of `--threshold` by rater. Those under None are for every other rater of scores."""
    entries: list[tuple[str | None, Any]] = []
    for entry in option.items() if isinstance(option, Mapping) else as_list(option):
        rater, value = entry if isinstance(entry, tuple) else str(entry).rpartition("=")[::2]
        entries.append((rater or None, value))
    found: dict[str | None, Cuts] = {}
    for rater, value in entries:
        for text in ",".join(map(str, as_list(value))).split(","):
            if (cut := label_number(text.strip())) is None:
                raise InputError(f'--threshold cannot be "{text}". Write 0.7, or 0.3,0.7, or RATER=0.7.')
            found[rater] = (*found.get(rater, ()), cut)
    return found


def scorers_of(files: Sequence[RawLabels], runs: Sequence[Dataset]) -> set[Who]:
    found = {who for raw in files for who in raw.scorers}
    for run in runs:
        found |= {(c, judge) for c, scale in run.scales.items() if scale.range for judge in run.judges}
        if has_floats(run.labels, SCORE):
            rows = run.labels.select(["criterion", "rater"]).filter(pc.is_valid(run.labels[SCORE]))
            distinct = rows.group_by(["criterion", "rater"]).aggregate([])
            found |= set(zip(*distinct.to_pydict().values(), strict=True))
    return found


def check_scorers(wanted: Sequence[str], scorers: Collection[Who], raters: Collection[str]) -> None:
    for name in wanted:
        if not find_name(raters, name):
            hint = did_you_mean(name, raters) or f" The raters are {listed(raters)}."
            raise InputError(f'--score: there is no rater "{name}" that gives numbers.{hint}')
        if not find_name({rater for _, rater in scorers}, name):
            raise InputError(f'--score: "{name}" gives no numbers, as labels or in a column called score.')


def with_asked_thresholds(
    scales: Mapping[str, Scale],
    asked: Mapping[str | None, Cuts],
    scorers: Collection[Who],
    inferred: Collection[str],
) -> dict[str, Scale]:
    """Criteria may have different scales, so the thresholds apply to those that they fit."""
    raters = sorted({rater for _, rater in scorers})
    if not raters:
        raise InputError("--threshold cuts scores, and no rater gives any. Name one with --score RATER.")
    for name in filter(None, asked):
        if not find_name(raters, name):
            raise InputError(f'--threshold: "{name}" gives no scores. These do: {listed(raters)}.')
    found, problems = {}, []
    for criterion, scale in scales.items():
        own = {
            rater: cuts
            for rater in raters
            if (criterion, rater) in scorers
            and (cuts := asked.get(find_name(filter(None, asked), rater), asked.get(None)))
        }
        if not own:
            continue
        if not scale.labels:
            count = len(next(iter(own.values())))
            scale = replace(scale, labels=threshold_labels(count), people_score=True).with_order(count > 1)
        faults = [fault for cuts in own.values() if (fault := threshold_problem(scale, cuts))]
        if faults or (criterion in inferred and (faults := _unknown_direction(scale))):
            problems.append(f"--threshold, for {criterion}: {faults[0]}")
        else:
            found[criterion] = replace(scale, thresholds={**scale.thresholds, **own})
    if problems and not found:
        raise InputError(problems[0])
    return {**scales, **found}


def _unknown_direction(scale: Scale) -> list[str]:
    if scale.flag or scale.ordered or scale.people_score or scale.high_label.casefold() in _HIGH_WORDS:
        return []
    return [
        f"nothing says which of {listed(scale.labels)} a high score means. Name the label of low scores "
        "with --flag LABEL, or give --labels LOW,HIGH."
    ]


def with_exported_thresholds(scales: Mapping[str, Scale], files: Sequence[RawLabels]) -> dict[str, Scale]:
    """Take up the thresholds that an export states, where they give the labels that it has."""
    found = dict(scales)
    for raw in files:
        if raw.score is None or (stated := score_column(raw, SCORE_THRESHOLD)) is None:
            continue
        (group, names), scores = pairs_of(raw.criterion, raw.rater), score_numbers(raw.score)
        for code, (criterion, rater) in enumerate(names):
            scale, rows = found.get(criterion), (group == code) & ~np.isnan(scores)
            texts = list(stated.take(rows).counts())
            if scale is None or scale.range or len(texts) != 1:
                continue
            cuts = tuple(cut for text in texts[0].split() if (cut := label_number(text)) is not None)
            labels = np.array(raw.label.texts, object)[raw.label.codes[rows]]
            ends = (scale.high,) if scale.thresholds else (scale.high, *scale.rising[:1])
            for high in () if threshold_problem(scale, cuts) else ends:
                cutting = replace(scale, thresholds={**scale.thresholds, rater: cuts}, high=high)
                if (np.array(scale.labels, object)[cutting.cut(scores[rows], rater)] == labels).all():
                    found[criterion] = cutting
                    break
    return found


def with_own_thresholds(
    scales: Mapping[str, Scale], run: Dataset, declared: Collection[str]
) -> dict[str, Scale]:
    """Give the judges of a run the thresholds that it was made with, except on the `declared` criteria."""
    found = dict(scales)
    for name, own in run.scales.items():
        scale = scales[name]
        if name not in declared and own.range and set(own.labels) == set(scale.labels):
            differing = {j: own.cuts(j) for j in run.judges if own.cuts(j) != scale.cuts(j)}
            found[name] = replace(scale, thresholds={**scale.thresholds, **differing})
    return found
