"""Chooses each criterion's scale: from `--labels`, else the spec, else the run, else the labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from judgemeter.errors import InputError, SpecError, did_you_mean
from judgemeter.sources.runs import with_trials_recounted
from judgemeter.spec.load import load_spec
from judgemeter.spec.scale import Scale, label_text
from judgemeter.tables.cells import listed
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import ScaleAssumed
from judgemeter.tables.formats.grid import read_grid
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.label_table import pairs_of, stated_labels, to_dataset
from judgemeter.tables.labels.raw import RawLabels, raw_labels
from judgemeter.tables.labels.scales import Spellings, infer_scale, match_label
from judgemeter.tables.labels.scores import with_scores
from judgemeter.tables.labels.stack import rater_kinds
from judgemeter.tables.scores import cut_scores, exported_scores


def declared_scale(labels: Sequence[Any] | str | None, ordered: bool | None) -> Scale | None:
    """The scale that `--labels` gives, validated as a spec's criterion is."""
    if labels is None:
        return None
    texts = [
        text.strip() for text in (labels.split(",") if isinstance(labels, str) else map(label_text, labels))
    ]
    try:
        return load_spec({"criteria": {"x": {"labels": texts, "ordered": ordered}}}).scales["x"]
    except SpecError as error:
        cause = "give two or more, as in pass,fail." if len(texts) < 2 else str(error).split(": ", 2)[-1]
        raise InputError(f"--labels: {cause}") from None


def choose_scales(
    files: Sequence[RawLabels],
    people: Collection[str],
    context: ReadContext,
    ordered: bool | None,
    flag: Sequence[Any],
    strict: bool,
) -> tuple[dict[str, Scale], list[ScaleAssumed]]:
    """With `strict`, a criterion that has no declared scale gets none."""
    scales = dict(context.scales)
    if context.scale is not None:
        words = {name: [*scale.labels] for name, scale in scales.items()}
        words = {name: [*seen.counts] for name, seen in spellings(files, people).items()} | words
        # Criteria may have different scales, so `--labels` applies only to those whose labels it matches.
        fitting = [name for name, texts in words.items() if any(match_label(context.scale, t) for t in texts)]
        if not fitting and any(words.values()):
            found = listed(dict.fromkeys(text for texts in words.values() for text in texts))
            raise InputError(
                f"--labels: none of {listed(context.scale.labels)} occurs. The labels are {found}."
            )
        for name in fitting or words:
            scales[name] = _relabelled(scales.get(name, context.scale), context.scale)
    if ordered is not None:
        scales = {name: scale.with_order(ordered) for name, scale in scales.items()}
    inferred, assumed = ({}, []) if strict else infer_scales(files, people, scales, ordered)
    scales |= inferred
    if ordered and not any(scale.ordered for scale in scales.values()):
        raise InputError(
            "--ordered needs the order of the words. Give it with --labels, from lowest to highest."
        )
    return _flagged(scales, [label_text(label) for label in flag]), assumed


def _relabelled(earlier: Scale, scale: Scale) -> Scale:
    """`scale` with the earlier scale's flag and range, and its thresholds if the labels are the same."""
    flag = tuple(filter(None, map(scale.match, earlier.flag)))
    scale = replace(scale, flag=flag, range=earlier.range)
    if earlier.has_threshold and set(earlier.labels) == set(scale.labels):
        return replace(
            scale, threshold=earlier.threshold, thresholds=earlier.thresholds, high=earlier.high_label
        )
    return scale


def spellings(files: Sequence[RawLabels], people: Collection[str]) -> dict[str, Spellings]:
    found: dict[str, Spellings] = {}
    for raw in files:
        codes, pairs = pairs_of(raw.criterion, stated_labels(raw))
        parts = (slice(None), raw.rater.where(people.__contains__), raw.outcome.where("ok".__eq__))
        tallies = [np.bincount(codes[part], minlength=len(pairs)).tolist() for part in parts]
        for (criterion, text), count, by_people, verdicts in zip(pairs, *tallies, strict=True):
            seen = found.setdefault(criterion, Spellings())
            if text:
                seen.counts[text] += count
                seen.by_people.update([text] if by_people else [])
                seen.verdicts.update([text] if verdicts else [])
    return found


def infer_scales(
    files: Sequence[RawLabels], people: Collection[str], declared: Collection[str], ordered: bool | None
) -> tuple[Mapping[str, Scale], list[ScaleAssumed]]:
    """A scale for each criterion that is not among the `declared`, from all the files together."""
    scales, assumed = {}, []
    open_files = [raw for raw in files if any(name not in declared for name in raw.criterion.counts())]
    for criterion, seen in spellings(open_files, people).items():
        if criterion not in declared:
            scales[criterion], fact = infer_scale(criterion, seen, ordered)
            assumed.append(fact)
    return scales, assumed


def rescaled(run: Dataset, name: str, scales: Mapping[str, Scale]) -> Dataset:
    """Put a run on the chosen scales. Its labels are matched again only if a scale has lost a label."""
    own = {criterion: scales[criterion] for criterion in run.scales}
    run = with_trials_recounted(run, own)
    if all(set(own[criterion].labels) >= set(scale.labels) for criterion, scale in run.scales.items()):
        return replace(run, scales=own, labels=cut_scores(run.labels, own))
    grid = replace(read_grid(exported_scores(run.labels, {})), name=name, place=lambda _: name)
    people = [rater for rater, kind in rater_kinds(run.labels).items() if kind == "human"]
    (raw,) = with_scores([raw_labels(grid, ReadContext())], people, ReadContext(scales=own))
    return replace(run, scales=own, labels=to_dataset(raw, own, people, ()).labels)


def _flagged(scales: dict[str, Scale], flag: list[str]) -> dict[str, Scale]:
    every = list(dict.fromkeys(label for scale in scales.values() for label in scale.labels))

    def known(text: str) -> bool:
        return any(scale.match(text) for scale in scales.values())

    flag = [part for text in flag for part in ([text] if known(text) else text.split(","))]
    for text in flag:
        if not known(text):
            hint = did_you_mean(text, every) or " If no rater gave it, declare the scale with --labels."
            raise InputError(f'--flag: "{text}" is not a label ({listed(every)}).{hint}')

    def flagged(scale: Scale) -> Scale:
        # Another flag must not turn round the labels that a threshold already gives.
        high = scale.high_label if flag and scale.has_threshold else scale.high
        own = tuple(dict.fromkeys(filter(None, map(scale.match, flag))))
        return replace(scale, flag=own or scale.flag, high=high)

    return {name: flagged(scale) for name, scale in scales.items()}
