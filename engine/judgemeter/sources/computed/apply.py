"""Adds the computed rows in their order: derived criteria, then panels' votes, then items' scores."""

from dataclasses import replace

from judgemeter.sources.computed.checklists import changed_scores, with_checklists
from judgemeter.sources.computed.derived import with_derived
from judgemeter.spec.derive import Derivation
from judgemeter.spec.model import Spec
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.schema import CHECKLIST_ITEM


def with_derived_criteria(dataset: Dataset, spec: Spec | None) -> Dataset:
    """Derives as the spec says, or else as the runs' specs did. Calling it again does no harm."""
    stored: dict[str, Derivation] = {}
    for one in dataset.facts_of(Derivation):
        stored.setdefault(one.criterion, one)
    derivations = spec.derivations if spec and spec.criteria else [*stored.values()]
    if not stored and not derivations:
        return dataset
    facts = (fact for fact in dataset.facts if not isinstance(fact, Derivation))
    return with_derived(replace(dataset, facts=(*facts, *derivations)), derivations)


def with_item_scores(dataset: Dataset, spec: Spec | None) -> Dataset:
    """Does nothing without checklists. Calling it again works the scores out anew."""
    has_entries = CHECKLIST_ITEM in dataset.items.column_names or (spec and spec.items.each)
    if not has_entries:
        return dataset
    scored = with_checklists(dataset)
    return scored if spec else scored.with_facts(*changed_scores(dataset, scored))


def recomputed(dataset: Dataset, spec: Spec | None) -> Dataset:
    """For a dataset whose people's labels were changed after it was loaded."""
    return with_item_scores(with_derived_criteria(dataset, spec), spec)
