"""The Dataset: the labels, the items' metadata and how they were read. Analysis sees nothing else."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import pyarrow as pa

from judgemeter.results.notice import Notice
from judgemeter.results.wording import ENTRIES, ITEMS, Unit
from judgemeter.spec.derive import score_name
from judgemeter.spec.model import Spec
from judgemeter.spec.panels import JudgePanel
from judgemeter.spec.scale import Scale
from judgemeter.tables.facts import Fact
from judgemeter.tables.schema import CHECKLIST_COLUMNS, CHECKLIST_ITEM, HARD_ITEMS, PANEL, SAMPLE_FIELDS

F = TypeVar("F", bound=Fact)


@dataclass(frozen=True)
class JudgeInfo:
    """What a run records about one of its judges."""

    model: str | None = None
    models_served: tuple[str, ...] = ()
    rubric_version: str | None = None
    fingerprint: str | None = None
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    family: str | None = None
    # A fallback judge has rows only for the calls that it was given.
    fallback_for: str | None = None
    # The hash of the file of its `function`, `prompt_function` and `parse_function`.
    code: Mapping[str, str] = field(default_factory=dict)
    # The hashes of the function's files that `run --same-judge` declared to be this judge too.
    same_code: tuple[str, ...] = ()
    # The version of the words added to its prompts; None where all versions are the same for this judge.
    wording: int | None = 1
    # The items that its prompt contains. It has no rows for them, and they are not missing verdicts.
    in_prompt: tuple[str, ...] = ()
    # Those of them that are examples from an export of errors.
    errors_in_prompt: tuple[str, ...] = ()
    # PANEL, or HARD_ITEMS for a judge that got only the items that a cascade passed on or people labelled.
    role: str | None = None
    # A panel's judges and thresholds, where a run or a spec gives them.
    panel: JudgePanel | None = None

    @property
    def is_panel(self) -> bool:
        return self.role == PANEL

    @property
    def partial(self) -> bool:
        """Whether it was meant to get only some of the items, so that the others are not missing."""
        return self.fallback_for is not None or self.role == HARD_ITEMS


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


def spec_design(spec: Spec) -> Design:
    items = spec.items
    pair = next((rubric.pair for rubric in spec.rubrics.values() if rubric.pair), None)
    return Design(
        stratum=items.stratum,
        cluster=items.cluster,
        sample_weight=items.sample_weight,
        author=items.author,
        sampled=spec.humans.sampled if spec.humans else None,
        pair=(pair[0], pair[1]) if pair else None,
        swaps={name: criterion.swapped for name, criterion in spec.all_criteria.items() if criterion.swap},
    )


@dataclass(frozen=True)
class Texts:
    """Looks up long text by item id, so that it stays on disk until it is needed."""

    # Returns `item_id` and every field of those items.
    items: Callable[[Sequence[str]], pa.Table]
    # Returns those items' rows of the label table, with `rationale` and any extra fields.
    labels: Callable[[Sequence[str]], pa.Table]


@dataclass(frozen=True)
class Dataset:
    # The columns of LABEL_SCHEMA, and where known `detail`, `score`, `confidence` and `quote_found`.
    labels: pa.Table
    # One row an item: `item_id` and its short fields. A long text field F is replaced by `len(F)`.
    items: pa.Table
    scales: Mapping[str, Scale]
    judges: Mapping[str, JudgeInfo] = field(default_factory=dict)
    design: Design = Design()
    # How the sources were read. A problem that no code acts on may be a plain Notice.
    facts: tuple[Fact | Notice, ...] = ()
    texts: Texts | None = None
    # The policy's id, version, owner and so on, and the calibration record that the run's spec named.
    policy: Mapping[str, str | None] | None = None
    record: Mapping[str, object] | None = None

    @property
    def warnings(self) -> tuple[Notice, ...]:
        derived = ([fact] if isinstance(fact, Notice) else fact.warnings() for fact in self.facts)
        return tuple(dict.fromkeys(notice for notices in derived for notice in notices))

    @property
    def item_scores(self) -> list[str]:
        """The criteria that hold checklists' scores, which are worked out from their entries' labels."""
        names = map(score_name, self.scales) if CHECKLIST_ITEM in self.items.column_names else ()
        return [name for name in names if name in self.scales and not self.scales[name].labels]

    def unit_of(self, criterion: str) -> Unit:
        """What the labels of a criterion are given to."""
        return (
            ENTRIES
            if CHECKLIST_ITEM in self.items.column_names and criterion not in self.item_scores
            else ITEMS
        )

    def without_texts(self) -> Self:
        """Frees the memory of the items' fields, except those that say how the items were drawn."""
        design = self.design
        drawn = (design.stratum, design.cluster, design.sample_weight, design.author)
        kept = {"item_id", *drawn, *SAMPLE_FIELDS, *CHECKLIST_COLUMNS}
        names = [name for name in self.items.column_names if name in kept]
        return replace(self, items=self.items.select(names), texts=None)

    def facts_of(self, kind: type[F]) -> list[F]:
        return [fact for fact in self.facts if isinstance(fact, kind)]

    def with_facts(self, *facts: Fact | Notice) -> Self:
        return replace(self, facts=tuple(dict.fromkeys([*self.facts, *facts])))
