"""Pairs the raters of an old source and a new one, and joins the two into one dataset."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.wording import listed
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.labels.matching import unmatched_ids
from judgemeter.tables.labels.stack import rater_kinds, stack
from judgemeter.tables.schema import KEY_COLUMNS, LABEL_SCHEMA
from judgemeter.tables.versions import ItemVersions

# The same judge usually has the same name in both sources.
OLD, NEW = " (old)", " (new)"
_BY_PEOPLE = pc.field("rater_kind") == "human"


def raters_of(dataset: Dataset, kind: str) -> list[str]:
    return [name for name, own in rater_kinds(dataset.labels).items() if own == kind]


def pair_raters(
    old: Dataset, new: Dataset, old_rater: str | None, new_rater: str | None, options: Sequence[str]
) -> list[tuple[str, str]]:
    """Pair raters of the same name, or else one source's only judge with each judge of the other.

    `options` are the command's names for `old_rater` and `new_rater`.
    """
    olds, news = _candidates(old, old_rater, options[0]), _candidates(new, new_rater, options[-1])
    if namesakes := [(name, name) for name in news if name in olds]:
        return namesakes
    if 1 not in (len(olds), len(news)):
        raise InputError(
            f"No rater has the same name in the old source ({listed(olds, 6) or 'none'}) and the new "
            f"({listed(news, 6) or 'none'}). Choose with {listed(options)}."
        )
    return [(a, b) for a in olds for b in news]


def _candidates(dataset: Dataset, wanted: str | None, option: str) -> list[str]:
    kinds = rater_kinds(dataset.labels)
    if wanted is None:
        fallbacks = {name for name, judge in dataset.judges.items() if judge.fallback_for}
        return [name for name, kind in kinds.items() if kind == "llm" and name not in fallbacks] or [*kinds]
    if wanted not in kinds:
        hint = did_you_mean(wanted, kinds) or f" It has {listed([*kinds], 10)}."
        raise InputError(f'{option}: that source has no rater "{wanted}".{hint}')
    return [wanted]


def side_by_side(old: Dataset, new: Dataset, pairs: Sequence[tuple[str, str]]) -> Dataset:
    """One dataset of the paired raters, with OLD or NEW after their names, and both sources' other people.

    Where both sources hold a person, an item field or a design, the new source's is used. Items whose
    content differs are left out, unless so many differ that the sources are two systems.
    """
    _check_overlap(old, new)
    olds, news = {a for a, _ in pairs}, {b for _, b in pairs}
    people, earlier = (set(raters_of(dataset, "human")) - olds - news for dataset in (new, old))
    versions = versions_of(new)
    changed = versions.changed if versions else ()
    before = _part(old, olds, OLD, earlier - people)
    before = replace(before, labels=before.labels.filter(~(_BY_PEOPLE & _on(changed))))
    joint = stack(
        [_part(new, news, NEW, people), before],
        ["the new source", "the old source"],
    )
    if versions and changed and not versions.two_systems:
        joint = replace(joint, labels=joint.labels.filter(~_on(changed)))
    return replace(joint, facts=old.facts).with_facts(*new.facts)


def versions_of(dataset: Dataset) -> ItemVersions | None:
    return next(iter(dataset.facts_of(ItemVersions)), None)


def with_old_people(joint: Dataset, old: Dataset, pairs: Sequence[tuple[str, str]]) -> Dataset | None:
    """`joint` with the old source's people on the items whose content differs, or None if there are none.

    Where the content is unknown, it is taken to differ wherever one person's label does.
    """
    compared = pc.field("rater").isin([name for pair in pairs for name in pair])
    labels = joint.labels.select(LABEL_SCHEMA.names)
    earlier = old.labels.select(LABEL_SCHEMA.names).filter(_BY_PEOPLE & ~compared)
    if versions := versions_of(joint):
        apart = versions.changed if versions.two_systems else ()
    else:
        both = earlier.join(labels.filter(_BY_PEOPLE), [*KEY_COLUMNS], join_type="inner", right_suffix="_new")
        apart = both.filter(pc.field("label") != pc.field("label_new"))["item_id"].to_pylist()
    if not apart:
        return None
    parts = [labels.filter(~(_BY_PEOPLE & _on(apart))), earlier.filter(_on(apart))]
    return replace(joint, labels=pa.concat_tables(parts))


def _on(items: Sequence[str]) -> pc.Expression:
    return pc.field("item_id").isin(pa.array(items, pa.string()))


def _check_overlap(old: Dataset, new: Dataset) -> None:
    olds, news = (pc.unique(dataset.labels["criterion"]).to_pylist() for dataset in (old, new))
    if not set(olds) & set(news):
        raise InputError(
            f"The old source has labels for {listed(olds) or 'nothing'} and the new for "
            f"{listed(news) or 'nothing'}. Give a criterion one name in both, or use --column."
        )
    old_ids, new_ids = old.items["item_id"], new.items["item_id"]
    if not pc.any(pc.is_in(new_ids, old_ids)).as_py():
        (notice,) = unmatched_ids(new_ids, "the new source", old_ids, "the old")
        raise InputError(f"{notice.message} A comparison needs both to have judged the same items.")


def _part(dataset: Dataset, raters: Collection[str], suffix: str, people: Collection[str]) -> Dataset:
    labels = dataset.labels
    own, theirs = (
        labels.filter(pc.is_in(labels["rater"], pa.array([*names], pa.string())))
        for names in (raters, people)
    )
    renamed = {
        "rater": pc.binary_join_element_wise(own["rater"], suffix, ""),
        "rater_kind": pa.repeat("llm", len(own)),
    }
    own = pa.table([renamed.get(name, own[name]) for name in own.column_names], schema=own.schema)
    judges = {name + suffix: judge for name, judge in dataset.judges.items() if name in raters}
    return replace(dataset, labels=pa.concat_tables([own, theirs]), judges=judges)
