"""Reads new sources together with the old one that they are compared with."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.results.notice import Notice
from judgemeter.sources.changes.outdated_labels import with_current_labels
from judgemeter.sources.changes.versions import item_versions
from judgemeter.sources.computed.apply import recomputed
from judgemeter.sources.joining import checked_weights
from judgemeter.sources.label_files.people import human_datasets, stacked_humans
from judgemeter.sources.load import Source, load_each, spec_of
from judgemeter.sources.options import SourceOptions
from judgemeter.spec.model import Spec
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import Fact
from judgemeter.tables.labels.stack import stack
from judgemeter.tables.versions import LabelledOtherText


def load_with_baseline(
    sources: Sequence[Source], baseline: Source | None, options: SourceOptions
) -> tuple[Dataset, Dataset]:
    """The stacked `sources` and the baseline, on the same scales. With None, a source is its own baseline.

    If the spec has [humans], their labels replace the copies that are stored in runs. The baseline keeps
    its copies on the items whose content has changed since, because labels belong to the content labelled.
    """
    # The new sources come first so that their weights hold: they are the ones that were run on the sample.
    datasets = load_each(sources if baseline is None else [*sources, baseline], options)
    new, old, spec = datasets[: len(sources)], datasets[-1], spec_of(options)
    has_people = spec is not None and spec.humans is not None and bool(spec.humans.paths)
    after = stack(new) if has_people else with_people_of(spec, new)
    versions = None if baseline is None else item_versions(old, after, spec)
    if has_people:
        after = with_people_of(spec, new)
        old = recomputed(_without_copied_people(old, versions.changed if versions else ()), spec)
    if baseline is not None:
        old = replace(old, facts=tuple(map(_said_of_baseline, old.facts)))
    return after.with_facts(versions) if versions else after, old


def _said_of_baseline(fact: Fact | Notice) -> Fact | Notice:
    """These warnings do not name their source, and here there are two."""
    if isinstance(fact, LabelledOtherText):
        return Notice("labelled_other_text", f"In the old source, o{fact.summary[1:]}")
    if isinstance(fact, Notice) and fact.code == "run_incomplete":
        return replace(fact, message=f"In the old run, {fact.message}")
    return fact


def with_people_of(spec: Spec | None, datasets: Sequence[Dataset]) -> Dataset:
    """The datasets stacked, with the labels of the spec's [humans] in place of the copies in runs."""
    if spec is None or spec.humans is None or not spec.humans.paths:
        whole = stack(with_current_labels(datasets, spec))
        return recomputed(whole, spec) if whole.facts_of(LabelledOtherText) else whole
    sources = [*map(_without_copied_people, datasets)]
    checked = with_current_labels([*sources, *human_datasets(spec, beside=datasets)], spec)
    people = stacked_humans(spec, checked[len(sources) :])
    parts = [stack(checked[: len(sources)]), replace(people, scales={})]
    return checked_weights(recomputed(stack(parts, ["the source", "[humans]"]), spec))


def _without_copied_people(dataset: Dataset, except_on: Sequence[str] = ()) -> Dataset:
    if not any(judge.fingerprint for judge in dataset.judges.values()):
        return dataset
    labels = dataset.labels
    kept = pc.is_in(labels["item_id"], pa.array(except_on, pa.string()))
    labels = labels.filter(pc.or_(pc.not_equal(labels["rater_kind"], "human"), kept))
    facts = tuple(fact for fact in dataset.facts if not isinstance(fact, LabelledOtherText))
    return replace(dataset, labels=labels, facts=facts)
