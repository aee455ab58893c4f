"""From SOURCEs (runs, label files, tables) to one dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

import pyarrow.compute as pc

from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.notice import Notice
from judgemeter.sources.joining import checked_weights, join_items, with_column
from judgemeter.sources.options import ScaleOptions
from judgemeter.sources.options import SourceOptions as SourceOptions
from judgemeter.sources.runs import read_run
from judgemeter.sources.scales import declared_scale, rescaled, settle_scales
from judgemeter.spec.load import load_spec
from judgemeter.spec.model import Sampled, Spec
from judgemeter.tables.arguments import as_list
from judgemeter.tables.cells import find_name, listed, name_key
from judgemeter.tables.dataset import Dataset, Design, JudgeInfo
from judgemeter.tables.design import spec_design
from judgemeter.tables.formats.records import TableLike, name_of
from judgemeter.tables.labels.hints import DEFAULT_CRITERION, Hints
from judgemeter.tables.labels.on_scale import to_dataset
from judgemeter.tables.labels.raw import Given
from judgemeter.tables.labels.read import humans_given, name_criteria, read_given, spec_hints
from judgemeter.tables.labels.shape import check_columns_used
from judgemeter.tables.labels.stack import merge_designs, rater_kinds, stack

# A run directory, a label file, or a table in memory.
Source = TableLike


def spec_of(options: ScaleOptions) -> Spec | None:
    spec = options.get("spec")
    return None if spec is None else load_spec(spec)


def load_sources(sources: Sequence[Source] | Source, options: SourceOptions | None = None) -> Dataset:
    """Read the sources and stack them, with the [humans] of the spec if there is one."""
    options = options or {}
    spec = spec_of(options)
    datasets, names = _read(as_sources(sources), options, spec, humans=True)
    return _designed(stack(datasets, names), options, spec)


def load_each(sources: Sequence[Source], options: SourceOptions | None = None) -> list[Dataset]:
    """One dataset a source, all on the same scales, without the [humans] of the spec."""
    options = options or {}
    spec = spec_of(options)
    datasets, _ = _read(list(sources), options, spec, humans=False)
    whole = stack([replace(dataset, labels=dataset.labels.slice(0, 0)) for dataset in datasets])
    return [_designed(_share_items(dataset, whole), options, spec) for dataset in datasets]


def _share_items(dataset: Dataset, whole: Dataset) -> Dataset:
    """A column that only one source has describes the same items in the others."""
    return replace(
        dataset, items=whole.items.filter(pc.is_in(whole.items["item_id"], dataset.items["item_id"]))
    )


def as_sources(*arguments: Sequence[Source] | Source) -> list[Source]:
    """Flatten arguments that are each a source or a list of sources."""
    return [source for argument in arguments for source in ([argument] if _is_one(argument) else argument)]


def _is_one(argument: Sequence[Source] | Source) -> bool:
    """A list of rows is one source. A list of dicts that each hold columns is several."""
    if not isinstance(argument, list | tuple):
        return True
    if not argument or not isinstance(argument[0], Mapping):
        return False
    return not all(isinstance(value, list | tuple) for value in argument[0].values())


def _read(
    sources: list[Source], options: SourceOptions, spec: Spec | None, *, humans: bool
) -> tuple[list[Dataset], list[str]]:
    own_humans = humans and spec is not None and spec.humans is not None and bool(spec.humans.paths)
    runs = {i: run for i, source in enumerate(sources) if (run := read_run(source, humans=not own_humans))}
    known = {name: scale for run in reversed(runs.values()) for name, scale in run.scales.items()}
    known |= spec.scales if spec else {}
    hints = _hints(options, spec)
    hints = replace(hints, scales=known)
    files = {i: read_given(source, hints) for i, source in enumerate(sources) if i not in runs}
    check_columns_used([given.grid for given in files.values()], hints)
    files |= dict(enumerate(humans_given(spec) if spec and own_humans else [], len(sources)))
    if not runs and not files:
        raise InputError("There is nothing to read. Give a run directory or a label file.")
    named = known or _only_criterion(list(files.values()))
    strict = bool(spec and spec.scales)
    files = {i: name_criteria(given, named, strict=strict) for i, given in files.items()}
    people, notices = _people(list(files.values()), list(runs.values()), hints)
    scales, said = settle_scales(
        list(files.values()), people, hints, options.get("ordered"), as_list(options.get("flag")), strict
    )
    read = {i: rescaled(run, name_of(sources[i]), scales) for i, run in runs.items()}
    read |= {i: to_dataset(given, scales, people, hints.metadata) for i, given in files.items()}
    datasets = [replace(read[i], warnings=(*read[i].warnings, *notices, *said)) for i in sorted(read)]
    return datasets, [files[i].grid.name if i in files else name_of(sources[i]) for i in sorted(read)]


def _only_criterion(files: list[Given]) -> set[str]:
    """Where the files name one criterion between them, those that name none mean it too."""
    names = {name for given in files for name in given.criterion.counts()} - {DEFAULT_CRITERION}
    return {min(names)} if len(set(map(name_key, names))) == 1 else set()


def _hints(options: SourceOptions, spec: Spec | None) -> Hints:
    hints = spec_hints(spec) if spec else Hints()
    stated = options.get("column")
    entries = [f"{c}={m}" for c, m in stated.items()] if isinstance(stated, Mapping) else as_list(stated)
    columns: dict[str, tuple[str, str | None]] = {}
    for entry in entries:
        column, _, meaning = (part.strip() for part in entry.partition("="))
        rater, _, criterion = meaning.rpartition(":") if ":" in meaning else (meaning, "", "")
        if not column or column in columns:
            raise InputError(f'--column "{entry}": write COL=RATER:CRITERION, once for each column.')
        columns[column] = (rater.strip() or column, criterion.strip() or None)
    named = (options.get("stratum"), options.get("cluster"), options.get("sample_weight"))
    return replace(
        hints,
        scale=declared_scale(options.get("labels"), options.get("ordered")),
        people=tuple(map(str, as_list(options.get("human")))),
        columns=columns,
        metadata=tuple(dict.fromkeys([*hints.metadata, *(name for name in named if name)])),
    )


def _people(files: list[Given], runs: list[Dataset], hints: Hints) -> tuple[set[str], list[Notice]]:
    """A rater is a person if any source says so, or `--human` does where none says otherwise."""
    stated = [
        *(given.kinds for given in files),
        *(rater_kinds(run.labels) for run in runs if files or hints.people),
    ]
    raters = [
        *(name for given in files for name in given.rater.counts()),
        *(n for kinds in stated for n in kinds),
    ]
    raters = list(dict.fromkeys(raters))
    people = {name for kinds in stated for name, kind in kinds.items() if kind == "human"}
    models = {name for kinds in stated for name, kind in kinds.items() if kind == "llm"}
    for name in people & models:
        raise InputError(f'"{name}" is a person in one source and an llm in another. Rename one of them.')
    notices = []
    for wanted in hints.people:
        name = find_name(raters, wanted) or ""
        if not name:
            hint = did_you_mean(wanted, raters) or f" The raters are {listed(raters)}."
            raise InputError(f'--human: there is no rater "{wanted}".{hint}')
        if name in models:
            message = (
                f'--human: "{name}" stays an LLM, because the source says so. Change its rater_kind there.'
            )
            notices.append(Notice("kind_kept", message))
    unmarked = [name for name in raters if name not in people | models]
    if not unmarked or hints.people:
        return people, notices
    message = (
        f"Nothing says whether {listed(unmarked)} are people, so they count as LLMs. "
        "Mark each person with --human NAME."
    )
    return people, [Notice("kind_assumed", message)]


def _designed(dataset: Dataset, options: SourceOptions, spec: Spec | None) -> Dataset:
    sampled = options.get("sampled")
    if sampled not in (None, *get_args(Sampled)):
        raise InputError(f'--sampled cannot be "{sampled}". Write one of {listed(get_args(Sampled))}.')
    asked = Design(
        options.get("stratum"), options.get("cluster"), options.get("sample_weight"), sampled=sampled
    )
    stated = merge_designs([asked, spec_design(spec)] if spec else [asked])
    dataset = replace(dataset, design=merge_designs([stated, dataset.design]))
    dataset = _with_fallbacks(dataset, spec.fallbacks if spec else {})
    if spec and spec.calibration:
        from judgemeter.runner.record.describe import calibration_record

        dataset = replace(dataset, record=calibration_record(spec) or dataset.record)
    columns = {name: getattr(stated, name) for name in ("stratum", "cluster", "sample_weight", "author")}
    keep = [name for name in columns.values() if name]
    id_field = spec.items.id if spec else None
    if options.get("items") is not None:
        dataset = join_items(dataset, options.get("items"), id_field, keep)
    elif spec and spec.items.path and not any(judge.fingerprint for judge in dataset.judges.values()):
        path = spec.locate(spec.items.path)
        if path.exists():
            dataset = join_items(dataset, path, id_field, keep)
        else:
            notice = Notice("items_missing", f"{path} is not there, so its text and metadata are left out.")
            dataset = replace(dataset, warnings=(*dataset.warnings, notice))
    for purpose, name in columns.items():
        if name:
            dataset = with_column(dataset, name, purpose)
    return checked_weights(dataset)


def _with_fallbacks(dataset: Dataset, fallbacks: Mapping[str, str]) -> Dataset:
    """A label file does not say which judge stood in for which. The spec does, and a run knows best."""
    raters = rater_kinds(dataset.labels) if fallbacks else {}
    judges = dict(dataset.judges)
    for name, primary in fallbacks.items():
        known = judges.get(name, JudgeInfo())
        if raters.get(name) == "llm" and known.fingerprint is None:
            judges[name] = replace(known, fallback_for=primary)
    return replace(dataset, judges=judges)
