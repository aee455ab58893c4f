"""Reads runs, label files and tables into datasets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

import pyarrow.compute as pc

from judgemeter.errors import InputError
from judgemeter.results.source import SourceSummary
from judgemeter.sources.changes.outdated_labels import with_current_copy, with_current_labels
from judgemeter.sources.computed.apply import with_derived_criteria, with_item_scores
from judgemeter.sources.joining import checked_weights, join_items, with_column, with_shared_worksheet
from judgemeter.sources.label_files.humans_keys import in_spec_terms
from judgemeter.sources.label_files.people import find_people, items_of, read_human_files
from judgemeter.sources.label_files.read import (
    name_criteria,
    read_label_file,
    spec_context,
    with_described_columns,
)
from judgemeter.sources.label_files.row_matching import (
    ITEMS_NOT_JOINED,
    Reference,
    items_reference,
    run_reference,
    with_matched_rows,
)
from judgemeter.sources.options import ScaleOptions, SourceOptions, as_list
from judgemeter.sources.panels import with_panels
from judgemeter.sources.prompt_items import without_spec_examples
from judgemeter.sources.runs import read_run
from judgemeter.sources.scales import choose_scales, declared_scale, rescaled
from judgemeter.sources.thresholds import (
    check_scorers,
    parse_thresholds,
    scorers_of,
    with_asked_thresholds,
    with_exported_thresholds,
    with_own_thresholds,
)
from judgemeter.spec.identity.calibration import calibration_record
from judgemeter.spec.load import load_spec
from judgemeter.spec.model import Sampled, Spec
from judgemeter.tables.cells import listed, name_key
from judgemeter.tables.dataset import Dataset, Design, JudgeInfo, spec_design
from judgemeter.tables.facts import ItemsMissing, SourceReading
from judgemeter.tables.formats.records import TableLike, name_of
from judgemeter.tables.labels.context import DEFAULT_CRITERION, ReadContext
from judgemeter.tables.labels.label_table import to_dataset
from judgemeter.tables.labels.raw import RawLabels
from judgemeter.tables.labels.scores import with_scores
from judgemeter.tables.labels.shape import check_columns_used
from judgemeter.tables.labels.stack import merge_designs, rater_kinds, stack

# A run directory, a label file, or a table in memory.
Source = TableLike


def spec_of(options: ScaleOptions) -> Spec | None:
    spec = options.get("spec")
    return None if spec is None else load_spec(spec)


def load_sources(
    sources: Sequence[Source] | Source, options: SourceOptions | None = None, systems: Sequence[str] = ()
) -> Dataset:
    """Read the sources and stack them, with the [humans] of the spec if there is one.

    `systems` are columns that name systems, which must not be read as labels.
    """
    options = _with_items_opened(options)
    spec = spec_of(options)
    datasets = _read(as_sources(sources), options, spec, humans=True, systems=systems)
    names = [dataset.facts_of(SourceReading)[0].name for dataset in datasets]
    return _with_design(stack(with_current_labels(datasets, spec), names), options, spec, systems)


def load_each(
    sources: Sequence[Source], options: SourceOptions | None = None, *, share_items: bool = True
) -> list[Dataset]:
    """Read each source into its own dataset, on shared scales and without the [humans] of the spec."""
    options = _with_items_opened(options)
    spec = spec_of(options)
    datasets = _read(list(sources), options, spec, humans=False)
    if not share_items:
        return [_with_design(dataset, options, spec) for dataset in datasets]
    whole = stack([replace(dataset, labels=dataset.labels.slice(0, 0)) for dataset in datasets])
    return [_with_design(_share_items(dataset, whole), options, spec) for dataset in datasets]


def _with_items_opened(options: SourceOptions | None) -> SourceOptions:
    """The items may be read more than once, so an iterator is made into a list."""
    options = SourceOptions(**(options or {}))
    if options.get("items") is not None:
        options["items"] = with_shared_worksheet(options["items"], options.get("worksheet"))
    return options


def _share_items(dataset: Dataset, whole: Dataset) -> Dataset:
    """Give a dataset the metadata that the other sources have for its items."""
    return replace(
        dataset, items=whole.items.filter(pc.is_in(whole.items["item_id"], dataset.items["item_id"]))
    )


def summaries(*datasets: Dataset | None) -> tuple[SourceSummary, ...]:
    """How each source of these datasets was read."""
    readings = (fact for dataset in datasets if dataset for fact in dataset.facts_of(SourceReading))
    return tuple(reading.summary() for reading in dict.fromkeys(readings))


def as_sources(*arguments: Sequence[Source] | Source) -> list[Source]:
    """Flatten arguments that are each a source or a list of sources."""
    return [source for argument in arguments for source in ([argument] if _is_one(argument) else argument)]


def _is_one(argument: Sequence[Source] | Source) -> bool:
    """A list of rows is one source. A list of dicts that each hold columns is several."""
    if not isinstance(argument, list | tuple):
        return True
    if not argument or not isinstance(argument[0], Mapping):
        return False
    return not all(map(_is_column, argument[0].values()))


def _is_column(value: object) -> bool:
    """A list, or an array of NumPy or pandas."""
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1


def _read(
    sources: list[Source],
    options: SourceOptions,
    spec: Spec | None,
    *,
    humans: bool,
    systems: Sequence[str] = (),
) -> list[Dataset]:
    """One dataset for each source, on shared scales. With `humans`, the spec's [humans] files follow."""
    own_humans = humans and spec is not None and spec.humans is not None and bool(spec.humans.paths)
    runs = {i: run for i, source in enumerate(sources) if (run := read_run(source, humans=not own_humans))}
    known = {name: scale for run in reversed(runs.values()) for name, scale in run.scales.items()}
    known |= spec.scales if spec else {}
    context = replace(_context(options, spec, systems), scales=known)
    files = {i: read_label_file(source, context) for i, source in enumerate(sources) if i not in runs}
    check_columns_used([raw.grid for raw in files.values()], context)
    from_spec = dict(enumerate(read_human_files(spec) if spec and own_humans else [], len(sources)))
    files |= from_spec
    if not runs and not files:
        raise InputError("There is nothing to read. Give a run directory or a label file.")
    items = _items_reference(options, spec, has_runs=bool(runs), alone=len(files) == 1 and not systems)
    files = with_matched_rows(files, [*map(run_reference, runs.values())], items, from_spec)
    files = {i: replace(raw, reading=replace(raw.reading, position=i)) for i, raw in files.items()}
    named = known or _only_criterion(list(files.values()))
    strict = bool(spec and spec.scales)
    files = {i: name_criteria(raw, named, strict=strict, spec=spec) for i, raw in files.items()}
    people, kinds = find_people(list(files.values()), list(runs.values()), context)
    files = dict(zip(files, with_scores(list(files.values()), people, context), strict=True))
    scales, assumed = choose_scales(
        list(files.values()), people, context, options.get("ordered"), as_list(options.get("flag")), strict
    )
    scales = with_exported_thresholds(scales, list(files.values()))
    cuts, declared = parse_thresholds(options.get("threshold")), {*(spec.scales if spec else ())}
    if cuts or context.scorers:
        scorers = scorers_of(list(files.values()), list(runs.values()))
        raters = [name for raw in files.values() for name in raw.reading.raters]
        check_scorers(context.scorers, scorers, [*raters, *(j for run in runs.values() for j in run.judges)])
    if cuts:
        scales = with_asked_thresholds(scales, cuts, scorers, {fact.criterion for fact in assumed})
        declared = {*scales}
    read = {
        i: rescaled(run, name_of(sources[i]), with_own_thresholds(scales, run, declared))
        for i, run in runs.items()
    }
    if not own_humans:
        read = {i: with_current_copy(run, spec) for i, run in read.items()}
    for i, raw in files.items():
        with in_spec_terms(i in from_spec):
            read[i] = to_dataset(raw, scales, people, context.metadata)
    return [read[i].with_facts(*kinds, *assumed) for i in sorted(read)]


def _items_reference(
    options: SourceOptions, spec: Spec | None, *, has_runs: bool, alone: bool
) -> Reference | None:
    """The items that will be joined. A lone label file needs the spec's only for the design's columns."""
    described = spec.items if spec else None
    if options.get("items") is not None:
        return items_reference(options.get("items"), described)
    path = None if has_runs else items_of(spec)
    if path is None:
        return None
    alone = alone and not (spec and spec.humans and spec.humans.paths)
    return items_reference(path, described, needed=not alone or bool(_context(options, spec, ()).metadata))


def _only_criterion(files: list[RawLabels]) -> set[str]:
    """The criterion that the files name, if there is only one. Files that name none are taken to mean it."""
    names = {name for raw in files for name in raw.criterion.counts()} - {DEFAULT_CRITERION}
    return {min(names)} if len(set(map(name_key, names))) == 1 else set()


def _context(options: SourceOptions, spec: Spec | None, systems: Sequence[str] = ()) -> ReadContext:
    context = with_described_columns(spec_context(spec) if spec else ReadContext(), options)
    named = (options.get("stratum"), options.get("cluster"), options.get("sample_weight"), *systems)
    return replace(
        context,
        scale=declared_scale(options.get("labels"), options.get("ordered")),
        people=tuple(map(str, as_list(options.get("human")))),
        scorers=tuple(map(str, as_list(options.get("score")))),
        cuts_asked=bool(parse_thresholds(options.get("threshold"))),
        metadata=tuple(dict.fromkeys([*context.metadata, *(name for name in named if name)])),
    )


def _with_design(
    dataset: Dataset, options: SourceOptions, spec: Spec | None, systems: Sequence[str] = ()
) -> Dataset:
    """Applies the design, joins the items, and works out panels, derived criteria and items' scores."""
    sampled = options.get("sampled")
    if sampled not in (None, *get_args(Sampled)):
        raise InputError(f'--sampled cannot be "{sampled}". Write one of {listed(get_args(Sampled))}.')
    asked = Design(
        options.get("stratum"), options.get("cluster"), options.get("sample_weight"), sampled=sampled
    )
    stated = merge_designs([asked, spec_design(spec)] if spec else [asked])
    dataset = replace(dataset, design=merge_designs([stated, dataset.design]))
    dataset = _with_fallbacks(dataset, spec.fallbacks if spec else {})
    if spec:
        dataset = without_spec_examples(dataset, spec, options.get("items"))
    dataset = with_panels(with_derived_criteria(dataset, spec), spec)
    if spec and spec.calibration:
        dataset = replace(dataset, record=calibration_record(spec) or dataset.record)
    columns = {name: getattr(stated, name) for name in ("stratum", "cluster", "sample_weight", "author")}
    columns |= dict(zip(("the system", "the second system"), systems, strict=False))
    keep = [name for name in columns.values() if name]
    described = spec.items if spec else None
    if options.get("items") is not None:
        dataset = join_items(dataset, options.get("items"), described, keep)
    elif spec and spec.items.path and not any(judge.fingerprint for judge in dataset.judges.values()):
        path = spec.locate(spec.items.path)
        if not path.exists():
            dataset = dataset.with_facts(ItemsMissing(str(path)))
        elif all(notice.code != ITEMS_NOT_JOINED for notice in dataset.warnings):
            dataset = join_items(dataset, path, described, keep)
    for purpose, name in columns.items():
        if name:
            dataset = with_column(dataset, name, purpose)
    return checked_weights(with_item_scores(dataset, spec))


def _with_fallbacks(dataset: Dataset, fallbacks: Mapping[str, str]) -> Dataset:
    """Mark the fallback judges of label files as the spec says. A run keeps its own record of them."""
    raters = rater_kinds(dataset.labels) if fallbacks else {}
    judges = dict(dataset.judges)
    for name, primary in fallbacks.items():
        known = judges.get(name, JudgeInfo())
        if raters.get(name) == "llm" and known.fingerprint is None:
            judges[name] = replace(known, fallback_for=primary)
    return replace(dataset, judges=judges)
