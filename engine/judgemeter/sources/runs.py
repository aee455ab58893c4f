"""Run directories as sources."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import InputError
from judgemeter.spec.model import Spec
from judgemeter.spec.scale import Scale
from judgemeter.store.inputs import Inputs
from judgemeter.store.label_rows import StoredRun
from judgemeter.store.manifest import read_manifest
from judgemeter.store.reader import is_run, open_run
from judgemeter.store.verdicts import Confidences
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import RunOrigins, SourceReading
from judgemeter.tables.formats.records import TableLike, path_of
from judgemeter.tables.schema import CONFIDENCE
from judgemeter.tables.scores import has_floats


def read_run(source: TableLike, *, humans: bool) -> Dataset | None:
    """Read a run directory. Returns None for a file or a table in memory."""
    path = path_of(source)
    if path is None or not path.is_dir():
        return None
    if not is_run(path):
        raise InputError(f"{path} is a folder but not a run. Give a run directory or a label file.")
    run = open_run(path, humans=humans)
    raters = tuple(pc.unique(run.labels["rater"]).to_pylist())
    return run.with_facts(SourceReading(str(path), "judgemeter", raters, tuple(run.scales)))


def with_trials_recounted(run: Dataset, scales: Mapping[str, Scale]) -> Dataset:
    """Confidence from trials is the share that get one label, so another threshold changes it."""
    recut = {name: scales[name] for name, own in run.scales.items() if own.range and scales[name] != own}
    if not recut or not has_floats(run.labels, CONFIDENCE):
        return run
    stored = StoredRun(Path(run.facts_of(RunOrigins)[0].run))
    manifest = replace(stored.manifest, scales=stored.manifest.scales | recut)
    sure = Confidences(manifest, stored.replies, stored.positions).of_calls(stored.calls()).ravel()
    # The judges' rows come first, and the people's follow.
    chunks = [pa.array(sure, mask=np.isnan(sure)), *run.labels[CONFIDENCE][len(sure) :].chunks]
    place = run.labels.column_names.index(CONFIDENCE)
    return replace(run, labels=run.labels.set_column(place, CONFIDENCE, pa.chunked_array(chunks)))


def human_floor(spec: Spec | None, sources: Sequence[TableLike], default: float) -> float:
    """The least kappa required among people: the spec's, or else the highest that any run was made with."""
    if spec is not None and spec.humans:
        return spec.humans.floor
    runs = [path for path in map(path_of, sources) if path is not None and is_run(path)]
    stored = [read_manifest(run).spec.get("humans") or {} for run in runs]
    return max((float(humans["floor"]) for humans in stored if "floor" in humans), default=default)


def stored_items(dataset: Dataset, ids: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The items with these ids as the dataset's runs hold them, with the types of their fields."""
    folders = [Path(fact.run) for fact in reversed(dataset.facts_of(RunOrigins))]
    rows = (row for folder in folders for row in Inputs(folder / read_manifest(folder).inputs).items(ids))
    return {row["item_id"]: row for row in rows}


def lower_is_better_in(spec: Spec | None, sources: Sequence[TableLike]) -> set[str]:
    """The criteria with `high_is_better = false`, in the spec or else in the spec of any run."""
    if spec is not None and spec.criteria:
        return {name for name, criterion in spec.all_criteria.items() if not criterion.high_is_better}
    runs = [path for path in map(path_of, sources) if path is not None and is_run(path)]
    stored = (entry for run in runs for entry in read_manifest(run).spec.get("criteria", {}).items())
    return {name for name, criterion in stored if criterion.get("high_is_better") is False}
