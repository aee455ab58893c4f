"""Which raters are people, and the label files that a spec lists under [humans]."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.notice import Notice
from judgemeter.sources.label_files.humans_keys import in_spec_terms
from judgemeter.sources.label_files.read import (
    name_criteria,
    read_label_file,
    spec_context,
    with_described_columns,
)
from judgemeter.sources.label_files.row_matching import items_reference, run_reference, with_matched_rows
from judgemeter.sources.scales import infer_scales
from judgemeter.spec.model import Spec
from judgemeter.tables.cells import find_name, listed
from judgemeter.tables.dataset import Dataset, Design
from judgemeter.tables.facts import Fact, KindsAssumed, SourceReading
from judgemeter.tables.formats.records import TableLike
from judgemeter.tables.labels.columns.names import names_person
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.label_table import to_dataset
from judgemeter.tables.labels.raw import RawLabels
from judgemeter.tables.labels.scores import with_scores
from judgemeter.tables.labels.shape import check_columns_used
from judgemeter.tables.labels.stack import rater_kinds, stack
from judgemeter.tables.schema import LABEL_SCHEMA


def find_people(
    files: list[RawLabels], runs: list[Dataset], context: ReadContext
) -> tuple[set[str], Sequence[Fact | Notice]]:
    """A rater is a person if any source says so, or if `--human` does and no source says otherwise."""
    stated = [
        *(raw.kinds for raw in files),
        *(rater_kinds(run.labels) for run in runs if files or context.people),
    ]
    names = [*(raw.reading.raters for raw in files), *stated]
    raters = list(dict.fromkeys(name for group in names for name in group))
    people = {name for kinds in stated for name, kind in kinds.items() if kind == "human"}
    models = {name for kinds in stated for name, kind in kinds.items() if kind == "llm"}
    for name in people & models:
        raise InputError(f'"{name}" is a person in one source and an llm in another. Rename one of them.')
    notices = []
    for wanted in context.people:
        name = find_name(raters, wanted) or ""
        if not name:
            hint = did_you_mean(wanted, raters) or f" The raters are {listed(raters)}."
            raise InputError(f'--human: there is no rater "{wanted}".{hint}')
        if name in models:
            message = (
                f'--human: "{name}" stays an LLM, because the source says so. Change its rater_kind there.'
            )
            notices.append(Notice("kind_kept", message))
    unmarked = [name for name in raters if name not in people and name not in models]
    if not unmarked or context.people:
        return people, notices
    return people, [KindsAssumed(tuple(unmarked), tuple(filter(names_person, unmarked)))]


@in_spec_terms()
def read_human_files(spec: Spec) -> list[RawLabels]:
    """Read the spec's [humans] files, whose raters are people unless a file says otherwise."""
    described = spec.humans.model_dump() if spec.humans else {}
    context = replace(with_described_columns(spec_context(spec), described), all_people=True)
    files = []
    for path in spec.humans.paths if spec.humans else ():
        raw = read_label_file(spec.locate(path), context)
        models = [name for name, kind in raw.kinds.items() if kind == "llm"]
        if models:
            message = (
                f"{raw.grid.name} is under [humans] but marks {listed(models)} as llm; they count as judges."
            )
            raw = replace(raw, notices=(*raw.notices, Notice("llm_among_humans", message)))
        files.append(raw)
    check_columns_used([raw.grid for raw in files], context)
    return files


def items_of(spec: Spec | None) -> Path | None:
    """The spec's items file, if it is there."""
    path = spec.locate(spec.items.path) if spec and spec.items.path else None
    return path if path and path.exists() else None


def read_humans(spec: Spec, items: TableLike | None = None, beside: Sequence[Dataset] = ()) -> Dataset:
    """The spec's [humans] as one dataset, which is empty if it names no file."""
    return stacked_humans(spec, human_datasets(spec, items, beside))


def human_datasets(
    spec: Spec, items: TableLike | None = None, beside: Sequence[Dataset] = ()
) -> list[Dataset]:
    """Each of the spec's [humans] files, on the spec's scales.

    A file without ids takes those of the datasets `beside` it, or else of `items` or the spec's items.
    """
    items = items_of(spec) if items is None else items
    reference = None if items is None else items_reference(items, spec.items)
    read = dict(enumerate(read_human_files(spec)))
    read = with_matched_rows(read, [*map(run_reference, beside)], reference, read)
    files = [name_criteria(raw, spec.scales, strict=True, spec=spec) for raw in read.values()]
    people = {name for raw in files for name, kind in raw.kinds.items() if kind == "human"}
    files = with_scores(files, people, spec_context(spec))
    scales, assumed = (spec.scales, []) if spec.scales else infer_scales(files, people, (), None)
    with in_spec_terms():
        datasets = [to_dataset(raw, scales, people, spec_context(spec).metadata) for raw in files]
    return [replace(dataset, scales=scales).with_facts(*assumed) for dataset in datasets]


def stacked_humans(spec: Spec, datasets: Sequence[Dataset]) -> Dataset:
    whole = stack(datasets, [dataset.facts_of(SourceReading)[0].name for dataset in datasets])
    design = Design(sampled=spec.humans.sampled if spec.humans else None)
    return replace(whole, scales=whole.scales or spec.scales, design=design)


def notes_of(people: Dataset) -> pa.Table | None:
    """The rows of the people's labels that have a note, in the column `rationale`."""
    rows = people.texts.labels(people.items["item_id"].to_pylist()) if people.texts else None
    if rows is None or "rationale" not in rows.column_names:
        return None
    return rows.select([*LABEL_SCHEMA.names, "rationale"]).filter(rows["rationale"].is_valid())
