"""Reads new sources together with the old one that they are compared with."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow.compute as pc

from judgemeter.sources.joining import checked_weights
from judgemeter.sources.load import Source, load_each, spec_of
from judgemeter.sources.options import SourceOptions
from judgemeter.sources.people import read_humans
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.labels.stack import stack


def load_with_baseline(
    sources: Sequence[Source], baseline: Source | None, options: SourceOptions
) -> tuple[Dataset, Dataset]:
    """The stacked `sources` and the baseline, on the same scales. With None, a source is its own baseline.

    If the spec has [humans], their labels replace the copies that are stored in runs.
    """
    # The new sources come first so that their weights hold: they are the ones that were run on the sample.
    datasets = load_each(sources if baseline is None else [*sources, baseline], options)
    new, old, spec = datasets[: len(sources)], datasets[-1], spec_of(options)
    if spec is None or spec.humans is None or not spec.humans.paths:
        return stack(new), old
    parts = [stack([*map(_without_copied_people, new)]), replace(read_humans(spec), scales={})]
    return checked_weights(stack(parts, ["the source", "[humans]"])), _without_copied_people(old)


def _without_copied_people(dataset: Dataset) -> Dataset:
    if not any(judge.fingerprint for judge in dataset.judges.values()):
        return dataset
    return replace(dataset, labels=dataset.labels.filter(pc.not_equal(dataset.labels["rater_kind"], "human")))
