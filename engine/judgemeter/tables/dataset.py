"""What a source becomes, and all that analysis sees: labels, item metadata and how they came about."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from judgemeter.results.notice import Notice
from judgemeter.spec.scale import Scale


@dataclass(frozen=True)
class JudgeInfo:
    """What a run knows of one of its judges."""

    model: str | None = None
    models_served: tuple[str, ...] = ()
    rubric_version: str | None = None
    fingerprint: str | None = None
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    family: str | None = None
    # A fallback judge has rows only for the calls that it was given.
    fallback_for: str | None = None


@dataclass(frozen=True)
class Design:
    """How the items were drawn. The first four name columns of the item metadata."""

    stratum: str | None = None
    cluster: str | None = None
    sample_weight: str | None = None
    author: str | None = None
    sampled: str | None = None
    # The two swapped fields, and for each criterion what a label turns into when they are swapped.
    pair: tuple[str, str] | None = None
    swaps: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Texts:
    """Long text stays on disk until a few rows of it are asked for."""

    # Item ids to those items' every field, with `item_id`.
    items: Callable[[Sequence[str]], pa.Table]
    # Item ids to their rows of the label table, with `rationale` and the extra fields where there are any.
    labels: Callable[[Sequence[str]], pa.Table]


@dataclass(frozen=True)
class Dataset:
    # The columns of LABEL_SCHEMA, and where known `detail`, `confidence` and `quote_found`.
    labels: pa.Table
    # One row an item: `item_id` and its short fields. A long text field F is replaced by `len(F)`.
    items: pa.Table
    scales: Mapping[str, Scale]
    judges: Mapping[str, JudgeInfo] = field(default_factory=dict)
    design: Design = Design()
    warnings: tuple[Notice, ...] = ()
    texts: Texts | None = None
    # The policy's id, version, owner and so on, and the calibration record that the run's spec named.
    policy: Mapping[str, str | None] | None = None
    record: Mapping[str, object] | None = None
