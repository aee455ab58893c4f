"""Reads sources that each hold one system's answers. There, items with equal ids share only their prompt."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow.compute as pc

from judgemeter.errors import InputError
from judgemeter.results.notice import Notice
from judgemeter.sources.baseline import with_people_of
from judgemeter.sources.changes.versions import item_versions
from judgemeter.sources.load import Source, load_each, load_sources, spec_of
from judgemeter.sources.options import SourceOptions
from judgemeter.store.reader import is_run
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.formats.records import path_of
from judgemeter.tables.labels.stack import rater_kinds
from judgemeter.tables.versions import OtherAnswers

_SHARED_ID = "(shared id)"


def system_names(sources: Sequence[Source]) -> list[str]:
    """Each source's name without its folder and suffix, or its whole path if that is not enough."""
    paths = [path_of(source) for source in sources]
    for spell in (_stem, str):
        names = [spell(path) if path else f"source {place}" for place, path in enumerate(paths, 1)]
        if len(set(names)) == len(names):
            return names
    raise InputError("A source is given twice. Give one source for each system, or a column with --by.")


def _stem(path: Path) -> str:
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem


def load_systems(sources: Sequence[Source], options: SourceOptions) -> list[Dataset]:
    """One dataset for each source, with the labels of people that the source itself holds."""
    datasets, spec = load_each(sources, options, share_items=False), spec_of(options)
    if spec is not None and spec.humans is not None and spec.humans.paths:
        message = (
            "The spec's [humans] are not used, because nothing says which system's answers they labelled. "
            "Each system gets the people's labels that its own source holds."
        )
        datasets[0] = datasets[0].with_facts(Notice("humans_unused", message))
    return datasets


def load_by_column(sources: Sequence[Source], options: SourceOptions, by: str) -> Dataset:
    """One dataset of all the systems. Rows of different systems may share an id, which then pairs them."""
    try:
        return load_sources(sources, options, [by])
    except InputError as error:
        for name in () if options.get("id") else ("item_id", "id"):
            with suppress(InputError):
                return _paired(load_sources(sources, options | {"id": [name, by]}, [by]))
        if len(sources) > 1 and any(path and is_run(path) for path in map(path_of, sources)):
            raise InputError(
                f"{error} If each source is one system's answers to the same ids, leave out --by."
            ) from None
        raise


def _paired(dataset: Dataset) -> Dataset:
    """Makes the first part of each id in two parts the item's cluster, unless there is one already."""
    if dataset.design.cluster:
        return dataset
    shared = pc.replace_substring_regex(dataset.items["item_id"], r"^((?:[^\\/]|\\.)*)/.*$", r"\1")
    items = dataset.items.append_column(_SHARED_ID, shared)
    return replace(dataset, items=items, design=replace(dataset.design, cluster=_SHARED_ID))


def shared_author(datasets: Sequence[Dataset]) -> str | None:
    """The column `items.author`, if it tells apart several systems within one source."""
    for dataset in datasets:
        author = dataset.design.author
        if author in dataset.items.column_names and pc.count_distinct(dataset.items[author]).as_py() > 1:
            return author
    return None


def as_systems(
    names: Sequence[str], datasets: Sequence[Dataset], options: SourceOptions
) -> dict[str, Dataset]:
    """Names the datasets, and records in each later one which of its items differ from the first's."""
    judged = {
        name: "llm" in rater_kinds(own.labels).values() for name, own in zip(names, datasets, strict=True)
    }
    if len(set(judged.values())) > 1:
        raise InputError(
            f"{min(judged, key=judged.__getitem__)} holds only people's labels, so it may not be a system of "
            "its own. To read the sources as one table, name the column of systems with --by."
        )
    later = [_with_versions(dataset, datasets[0], options) for dataset in datasets[1:]]
    return dict(zip(names, [datasets[0], *later], strict=True))


def load_new_and_old(
    sources: Sequence[Source], baseline: Source, options: SourceOptions
) -> dict[str, Dataset]:
    """A gate's two systems. The spec's [humans] labelled the new one; the baseline keeps its own labels."""
    *new, old = load_each([*sources, baseline], options, share_items=False)
    after = with_people_of(spec_of(options), new)
    names = (
        system_names([sources[0], baseline]) if path_of(sources[0]) != path_of(baseline) else ["new", "old"]
    )
    return {names[0]: after, names[1]: _with_versions(old, after, options)}


def _with_versions(dataset: Dataset, other: Dataset, options: SourceOptions) -> Dataset:
    labelled = all("human" in rater_kinds(own.labels).values() for own in (dataset, other))
    versions = item_versions(other, dataset, spec_of(options)) if labelled else None
    return dataset.with_facts(OtherAnswers(versions.changed)) if versions else dataset
