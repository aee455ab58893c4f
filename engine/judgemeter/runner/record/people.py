"""Copies people's labels into a run's inputs."""

from collections.abc import Sequence
from pathlib import Path

from judgemeter.sources.changes.outdated_labels import OUTDATED, labels_to_copy
from judgemeter.sources.label_files.people import human_datasets, notes_of, stacked_humans
from judgemeter.spec.model import Spec
from judgemeter.store.inputs import InputsDraft
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.formats.records import TableLike


def read_people(spec: Spec, items: TableLike | None) -> list[Dataset]:
    """Reads the spec's [humans], so that a fault in them stops the run before anything is written."""
    files = human_datasets(spec, items)
    stacked_humans(spec, files)
    return files


def copy_people(files: Sequence[Dataset], spec: Spec, draft: InputsDraft, run: Path) -> Dataset:
    """Adds the labels to a draft that has all its items. Returns those of the items' present text."""
    draft.close()
    current, outdated = labels_to_copy(files, spec, draft.folder, run)
    people = stacked_humans(spec, current)
    draft.add_table("humans", people.labels)
    draft.add_table("human_items", people.items)
    draft.add_table(OUTDATED, outdated)
    if notes := notes_of(people):
        draft.add_table("human_notes", notes)
    return people
