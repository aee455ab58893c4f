"""The items of all the systems on one criterion, as the arrays that the stats core ranks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from judgemeter.analysis.panel.labelled import (
    LabelWeights,
    NoFigure,
    label_weights,
    people_where_it_applies,
    predictor_table,
)
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.sampling import Index, categories, item_field, places
from judgemeter.analysis.panel.values import Figure, Values, mean_of, values_of, vote_values
from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.wording import counted, listed
from judgemeter.spec.scale import Numbers
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.versions import MOST_CHANGED, LabelledOtherText, OtherAnswers
from judgemeter_stats import Ranking, rank_means, rank_votes

K = TypeVar("K")

MOST_SYSTEMS = 300
# Labels on other content are taken for copies if all are equal, and this many are not the usual label.
_COPIED = 5


class NoDirection(NoFigure):
    """Nothing says which of a criterion's labels are the good ones."""


@dataclass(frozen=True, eq=False)
class Entries:
    """Each array has one value for each item."""

    names: Sequence[str]
    figure: Figure
    ends: tuple[float, float] | None
    systems: Index
    people: Numbers
    predictors: Mapping[tuple[str, str], Numbers]
    verdicts: Mapping[str, Numbers]
    weights: LabelWeights
    clusters: Index | None
    # For votes, the second system of each match.
    opponents: Index | None = None
    # The items that were left out because they name no system.
    unnamed: int = 0

    @property
    def has_people(self) -> bool:
        return not np.isnan(self.people).all()

    @property
    def shared_judges(self) -> list[str]:
        """The judges that have verdicts on every system, since only they can be compared across systems."""
        sides = [self.systems] if self.opponents is None else [self.systems, self.opponents]
        return [
            judge
            for judge, own in self.verdicts.items()
            if np.sum([np.bincount(side, ~np.isnan(own), len(self.names)) for side in sides], axis=0).all()
        ]

    def by_people(self) -> Ranking:
        """The figures that people would find, with the judges' help on the unlabelled items."""
        judges = np.column_stack([*self.predictors.values()]) if self.predictors else None
        return self._rank(self.people, judges, self.weights)

    def by_judges(self, missing: Numbers | None = None) -> Ranking | None:
        """The judges' own figures. `missing` is, for each system, what a missing verdict counts as."""
        verdicts = [self.verdicts[judge] for judge in self.shared_judges]
        if not verdicts:
            return None
        if missing is not None:
            verdicts = [np.where(np.isnan(own), missing[self.systems], own) for own in verdicts]
        judged = mean_of(verdicts, len(self.systems))
        if self.opponents is not None and len(self.groups(~np.isnan(judged))) > 1:
            return None
        return self._rank(judged, None, replace(self.weights, labels=np.ones(len(judged))))

    def groups(self, matches: Any) -> list[list[str]]:
        """The groups of systems that `matches` connect, with the smallest first."""
        group: dict[int, set[int]] = {}
        pairs = np.unique(self.systems[matches] * len(self.names) + np.asarray(self.opponents)[matches])
        for a, b in (divmod(pair, len(self.names)) for pair in pairs.tolist()):
            if b not in group.get(a, ()):
                joined = group.get(a, {a}) | group.get(b, {b})
                group |= dict.fromkeys(joined, joined)
        distinct = sorted({tuple(sorted(members)) for members in group.values()}, key=lambda g: (len(g), g))
        return [[self.names[system] for system in members] for members in distinct]

    def _rank(self, values: Numbers, judges: Numbers | None, weights: LabelWeights) -> Ranking:
        design: dict[str, Any] = weights.keywords() | {"clusters": self.clusters}
        if self.opponents is not None:
            return rank_votes(values, judges, self.systems, self.opponents, **design)
        # Scores that stray past the scale's ends must not have their mean clipped to them.
        strays = (
            self.ends
            and values is not self.people
            and (np.clip(values, *self.ends) != values)[~np.isnan(values)].any()
        )
        return rank_means(values, judges, self.systems, ends=None if strays else self.ends, **design)


def by_column(dataset: Dataset, panel: Panel, column: str) -> Entries:
    (systems,), names = _systems_in(dataset, panel, [column])
    panel, named = panel.take(systems >= 0), systems[systems >= 0]
    entries = _entries(dataset, panel, _values(panel), named, names)
    return replace(entries, unnamed=len(systems) - len(named))


def by_source(datasets: Mapping[str, Dataset], panels: Mapping[str, Panel]) -> Entries:
    """Each source is a system. Items with equal ids, or in equal clusters, are paired."""
    sampled = next(filter(None, (dataset.design.sampled for dataset in datasets.values())), None)
    first, parts, keys = next(iter(panels)), [], []
    for name, dataset in datasets.items():
        for answers in dataset.facts_of(OtherAnswers):
            _check_own_labels({first: panels[first], name: panels[name]}, answers.changed)
    for name, panel in panels.items():
        dataset, own = datasets[name], np.zeros(panel.size, np.intp)
        try:
            parts.append(_entries(dataset, panel, _values(panel), own, [name], sampled))
        except NoFigure as error:
            named = len(panels) > 1 and not isinstance(error, NoDirection)
            raise (NoFigure(f"{name}: {error}") if named else error) from None
        keys.append(panel.item_ids.cast(pa.string()))
        if dataset.design.cluster:
            clusters = item_field(dataset, dataset.design.cluster, panel.item_rows).cast(pa.string())
            keys[-1] = clusters.combine_chunks().fill_null(keys[-1])
    if len({part.figure for part in parts}) > 1:
        raise NoFigure("One source has labels and another has only scores. Give a --threshold.")
    return _joined(parts, categories(pa.chunked_array(keys))[0])


def by_votes(dataset: Dataset, panel: Panel, versus: Mapping[str, Sequence[str]]) -> Entries:
    wins = [[_label(panel, column, text) for text in labels] for column, labels in versus.items()]
    if both := {*wins[0]} & {*wins[1]}:
        raise InputError(f'--versus gives the label "{min(both)}" to both columns. Give each its own label.')
    (first, second), names = _systems_in(dataset, panel, [*versus])
    named = (first >= 0) & (second >= 0)
    # A system's match with itself says nothing of its strength.
    kept = named & (first != second)
    if not kept.any():
        raise InputError(f"No item has two different systems in {listed([*versus])}. Check --versus.")
    panel = panel.take(kept)
    used, numbers = np.unique(np.stack([first[kept], second[kept]]), return_inverse=True)
    entries = _entries(dataset, panel, vote_values(panel, *wins), 0 * first[kept], ["the matches"])
    first, second = numbers.reshape(2, -1)
    names = [names[system] for system in used]
    entries = replace(entries, names=names, systems=first, opponents=second, unnamed=int((~named).sum()))
    voted = entries.people if entries.has_people else mean_of(entries.verdicts.values(), panel.size)
    whose = "people's votes" if entries.has_people else "the judges' votes"
    for matches, votes in ((np.ones(panel.size, bool), "the votes"), (~np.isnan(voted), whose)):
        if len(groups := entries.groups(matches)) > 1:
            raise NoFigure(
                f"The systems cannot be ranked together, because {votes} do not connect them: no match sets "
                f"{listed(groups[0], joiner='or')} against {listed(groups[-1], joiner='or')}. Add votes "
                "between the groups, or rank each group on its own."
            )
    return entries


def check_same_judges(datasets: Mapping[str, Dataset], entries: Entries) -> None:
    """Without people's labels, a change of judge cannot be told from a change of system."""
    for judge in entries.shared_judges:
        infos = [own.judges[judge] for own in datasets.values() if judge in own.judges]
        prints = {info.fingerprint for info in infos if info.fingerprint}
        served = {info.models_served for info in infos if info.models_served and not info.is_panel}
        if len(prints) > 1 or len(served) > 1:
            raise NoFigure(
                f"{judge} has a different prompt, model or parameters in {listed([*datasets])}, so a "
                "difference could be the judge's. Run the same judge on every system, or add people's labels."
            )


def _check_own_labels(panels: Mapping[str, Panel], changed: Sequence[str]) -> None:
    """Refuses two systems that share one file of people's labels, though their `changed` items differ."""
    ids, given = pa.array(changed, pa.string()), []
    for panel in panels.values():
        rows = places(ids, panel.item_ids)
        values = values_of(panel)
        given.append(
            np.where(rows >= 0, values.people[rows], np.nan) if values else np.full(len(ids), np.nan)
        )
    counts = np.unique(given[0][~np.isnan(given[0])], return_counts=True)[1]
    if counts.sum() - counts.max(initial=0) >= _COPIED and np.array_equal(given[0], given[1], equal_nan=True):
        raise NoFigure(
            f"{listed([*panels])} have the very same labels from people on "
            f"{counted(int(counts.sum()), 'item')} whose text differs, so one has a copy of the other's. "
            "Have people label each system's own answers, and run it again with that file under [humans]."
        )


def _check_same_text(
    dataset: Dataset, panel: Panel, labelled: Any, systems: Index, names: Sequence[str]
) -> None:
    """Refuses a system that lost many labels, because they date from before its answers changed."""
    ids = sorted({item for fact in dataset.facts_of(LabelledOtherText) for item in fact.changed})
    if not ids:
        return
    lost = (places(panel.item_ids, pa.array(ids)) >= 0) & ~labelled
    changed, every = np.bincount(systems, lost), np.bincount(systems, lost | labelled)
    for system in np.flatnonzero(changed > MOST_CHANGED * every).tolist():
        raise NoFigure(
            f"People's labels of {names[system]} are stale: on {counted(int(changed[system]), 'item')}, "
            "they labelled another text than the one that was judged. Have people label the present "
            "answers, and run the spec again."
        )


def _values(panel: Panel) -> Values:
    if (values := values_of(panel)) is None:
        raise NoDirection(
            f"Nothing says which labels of {panel.criterion} ({listed(panel.scale.labels, 6)}) are bad. Name "
            "them with --flag LABEL, or order them with --labels and --ordered. For votes, give --versus."
        )
    return values


def _label(panel: Panel, column: str, text: str) -> str:
    labels = panel.scale.labels
    if (label := panel.scale.match(text)) is None:
        raise NoDirection(
            f'--versus {column}={text}: "{text}" is not a label of {panel.criterion} ({listed(labels, 8)}).'
            + (did_you_mean(text, labels) or " If it is one that nobody gave, list it in --labels.")
        )
    return label


def _systems_in(dataset: Dataset, panel: Panel, columns: Sequence[str]) -> tuple[list[Index], list[str]]:
    """For each column, the number of every item's system or -1, and the systems' sorted names."""
    cells = [item_field(dataset, column, panel.item_rows).cast(pa.string()) for column in columns]
    names = sorted({name for own in cells for name in own.drop_null().unique().to_pylist()})
    if not 0 < len(names) <= MOST_SYSTEMS:
        raise InputError(
            f"{listed(columns)} names {counted(len(names), 'system')} for {panel.criterion}, and from 1 to "
            f"{MOST_SYSTEMS} can be ranked. Give the column that says what wrote each item."
        )
    return [places(own, pa.array(names)).astype(np.intp) for own in cells], names


def _entries(
    dataset: Dataset,
    panel: Panel,
    values: Values,
    systems: Index,
    names: Sequence[str],
    sampled: str | None = None,
) -> Entries:
    _check_same_text(dataset, panel, values.labelled, systems, names)
    weights = label_weights(panel.sampling, values, systems, names, dataset.design.sampled or sampled)
    return Entries(
        names,
        values.figure,
        values.ends,
        systems,
        people_where_it_applies(values, systems, weights),
        predictor_table(values, panel.sampling),
        values.verdicts,
        weights,
        panel.sampling.clusters,
    )


def _joined(parts: Sequence[Entries], clusters: Index) -> Entries:
    sizes = [len(part.systems) for part in parts]

    def stacked(arrays: Sequence[Any], default: float) -> Any:
        return np.concatenate(
            [np.full(n, default) if a is None else a for a, n in zip(arrays, sizes, strict=True)]
        )

    def columns(tables: Sequence[Mapping[K, Numbers]]) -> dict[K, Numbers]:
        keys = dict.fromkeys(key for table in tables for key in table)
        return {key: stacked([table.get(key) for table in tables], np.nan) for key in keys}

    items, strata = [part.weights.items for part in parts], [part.weights.strata for part in parts]
    return Entries(
        [part.names[0] for part in parts],
        parts[0].figure,
        parts[0].ends,
        np.repeat(np.arange(len(parts)), sizes),
        np.concatenate([part.people for part in parts]),
        columns([part.predictors for part in parts]),
        columns([part.verdicts for part in parts]),
        LabelWeights(
            None if all(own is None for own in items) else stacked(items, 1),
            None if any(own is None for own in strata) else stacked(strata, 0),
            np.concatenate([part.weights.labels for part in parts]),
        ),
        clusters,
    )
