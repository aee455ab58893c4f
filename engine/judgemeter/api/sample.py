"""`sample`: a seeded, frozen, stratified sample of the items."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from judgemeter.analysis.panel.bins import bin_name
from judgemeter.analysis.panel.sampling import NO_STRATUM
from judgemeter.errors import InputError, did_you_mean
from judgemeter.labelling.draw import CROSSED, allocate, shuffled, wanted_shares
from judgemeter.labelling.sample_file import record_path, write_sample
from judgemeter.results.base import json_document
from judgemeter.results.notice import Notice
from judgemeter.results.sample import Sample, SampleStratum
from judgemeter.sources.load import Source, SourceOptions, as_sources, load_sources
from judgemeter.spec.load import load_spec
from judgemeter.spec.model import Spec
from judgemeter.spec.scale import label_number
from judgemeter.tables.arguments import as_list, bin_cuts
from judgemeter.tables.cells import cell_text, decimal_point, find_name, flatten, listed
from judgemeter.tables.formats.records import TableLike, name_of, opened, path_of, read_rows
from judgemeter.tables.formats.rows import Row
from judgemeter.tables.items.read import field_of, read_items
from judgemeter.tables.items.seal import SAMPLE_COLUMNS, STRATUM, WEIGHT
from judgemeter.tables.labels.matching import unmatched_ids
from judgemeter.tables.labels.stack import rater_kinds
from judgemeter.tables.write import table_format, writing


@dataclass(frozen=True)
class _Labels:
    of_item: dict[str, str]
    origin: dict[str, str]
    human: bool


def sample(
    items: TableLike | Spec,
    *,
    out: str | os.PathLike[str],
    size: int,
    seed: int = 0,
    by: Sequence[str] | str | None = None,
    by_label: Source | None = None,
    rater: str | None = None,
    criterion: str | None = None,
    bins: Sequence[float] | str | None = None,
    share: Mapping[str, float] | Sequence[str] | str | None = None,
    proportional: bool = False,
    exclude: Sequence[TableLike] | TableLike | None = None,
    id: str | None = None,
) -> Sample:
    """Draw a sample and write it as an items file, with its design in a record beside it.

    Args:
        items: An items file or table, or a spec that names one.
        out: The sample file: .jsonl, .csv or .parquet. A different file there is never replaced.
        size: How many items to draw.
        seed: The same seed and items give the same sample, in any order of rows.
        by: Item fields whose values are the strata.
        by_label: A run or label file whose labels are the strata. With `by`, the two are crossed.
        rater: Whose labels, where `by_label` has several raters.
        criterion: Which labels, where `by_label` has several criteria.
        bins: Cuts that turn numbers into strata: those of `by_label`, else of the last `by` field.
        share: Chosen shares, such as `{"fail": 0.4}`; other strata fill the rest. Default: equal shares.
        proportional: Give each stratum its share of the population.
        exclude: Earlier samples or label files, whose items are left out.
        id: The field that holds the ids. Default: `item_id`, else `id`, else the row number.
    """
    path, fields, cuts, chosen = Path(out), as_list(by), bin_cuts(bins), _shares(share)
    table_format(path)
    if by_label is None and (rater or criterion or (not fields and (cuts or chosen))):
        raise InputError(
            "These options need strata. Add --by-label SOURCE, or --by COLUMN for bins and shares."
        )
    source, id_field = _items_of(items, id)
    labels = None if by_label is None else _labels(by_label, rater, criterion)
    strata, notices = _strata(source, id_field, fields, labels, cuts)
    earlier = _earlier(exclude, strata, name_of(source), notices)
    members: dict[str, list[str]] = {}
    for item in shuffled(strata.keys() - earlier, f"sample {seed}"):
        members.setdefault(strata[item], []).append(item)
    sizes = {name: len(members[name]) for name in sorted(members)}
    population = sum(sizes.values())
    if not 1 <= size <= population:
        raise InputError(f"--size is {size:,}, and {name_of(source)} has {population:,} items to draw from.")
    shares = wanted_shares(sizes, chosen, proportional)
    counts = allocate(sizes, shares, size)
    drawn = {name: SampleStratum(sizes[name], counts[name], sizes[name] / counts[name]) for name in sizes}
    picked = {item: name for name in sizes for item in members[name][: counts[name]]}
    content = write_sample(list(_rows(source, id_field, picked, drawn)), path)
    result = Sample(
        path=str(path),
        items=name_of(source),
        seed=seed,
        size=size,
        population=population,
        excluded=len(strata) - population,
        sampled="by_human_label" if labels and labels.human else "stratified" if len(sizes) > 1 else "random",
        by=tuple(fields),
        by_label=labels.origin if labels else None,
        bins=tuple(cuts),
        strata=drawn,
        content_hash=content,
        warnings=(*notices, *_short_strata(drawn, shares, size)),
    )
    with writing(record_path(path)) as stream:
        stream.write(json_document(result))
    return result


def _items_of(items: TableLike | Spec, id_field: str | None) -> tuple[Any, str | None]:
    path = path_of(items)
    if isinstance(items, Spec) or (path and path.suffix == ".toml"):
        spec = load_spec(items)
        if spec.items.path is None:
            raise InputError(f"{spec.place} names no items. Add [items] with a path, or give the items file.")
        return opened(spec.locate(spec.items.path)), id_field or spec.items.id
    return opened(items), id_field


def _shares(share: Mapping[str, float] | Sequence[str] | str | None) -> dict[str, float]:
    entries = [f"{k}={v}" for k, v in share.items()] if isinstance(share, Mapping) else as_list(share)
    shares = {}
    for entry in entries:
        name, _, text = (part.strip() for part in entry.rpartition("="))
        shares[name] = (label_number(text.removesuffix("%")) or 0) / (100 if text.endswith("%") else 1)
        if not name or not 0 < shares[name] <= 1:
            raise InputError(
                f'--share "{entry}": write a stratum and a share above 0, as in fail=0.4 or fail=40%.'
            )
    return shares


def _labels(source: Source, rater: str | None, criterion: str | None) -> _Labels:
    dataset = load_sources([source], SourceOptions())
    criterion = _one("criterion", criterion, list(dataset.scales), source)
    rows = dataset.labels.filter(pc.equal(dataset.labels["criterion"], criterion))
    kinds = rater_kinds(rows)
    judges = [name for name, kind in kinds.items() if kind == "llm"]
    rater = _one("rater", rater, list(kinds) if rater or not judges else judges, source)
    first = (pc.field("trial") == 1) & (pc.field("order") == "original") & (pc.field("outcome") == "ok")
    rows = rows.filter(first & (pc.field("rater") == rater))
    of_item = dict(zip(rows["item_id"].to_pylist(), rows["label"].to_pylist(), strict=True))
    origin = {"source": name_of(source), "rater": rater, "criterion": criterion}
    return _Labels(of_item, origin, kinds[rater] == "human")


def _one(noun: str, wanted: str | None, known: list[str], source: Source) -> str:
    if wanted in known or (wanted is None and len(known) == 1):
        return wanted or known[0]
    hint = did_you_mean(wanted or "", known)
    raise InputError(f"{name_of(source)} has {listed(known) or 'no labels'}. Choose one with --{noun}.{hint}")


def _strata(
    source: Any, id_field: str | None, fields: list[str], labels: _Labels | None, cuts: list[float]
) -> tuple[dict[str, str], list[Notice]]:
    strata: dict[str, str] = {}
    notices: list[Notice] = []
    unseen = set(fields)
    first: Row = {}
    for batch in read_items(source, id_field):
        notices += batch.notices
        first = first or flatten(batch.rows[0])
        for item, row in zip(batch.ids, batch.rows, strict=True):
            values = [cell_text(field_of(row, name)).strip() for name in fields]
            unseen -= {name for name, value in zip(fields, values, strict=True) if value}
            values += [labels.of_item.get(item, "")] if labels else []
            values[-1:] = [bin_name(values[-1], cuts)] if cuts else values[-1:]
            strata[item] = CROSSED.join(value or NO_STRATUM for value in values) or "all"
    for name in sorted(unseen):
        hint = did_you_mean(name, first) or f" They have: {listed(first)}."
        raise InputError(f'--by: no item of {name_of(source)} has a field "{name}".{hint}')
    if labels:
        lost = unmatched_ids([*labels.of_item], labels.origin["source"], [*strata], name_of(source))
        if lost and strata.keys().isdisjoint(labels.of_item):
            raise InputError(lost[0].message)
        notices += lost
    return strata, notices


def _earlier(exclude: Any, strata: dict[str, str], name: str, notices: list[Notice]) -> set[str]:
    """Label files name an item several times, so they are not read as items."""
    earlier: set[str] = set()
    for source in [] if exclude is None else as_sources(exclude):
        ids: dict[str, None] = {}
        for batch in read_rows(source):
            field = find_name(batch.rows[0], "item_id", "id")
            if field is None:
                raise InputError(f"--exclude: {name_of(source)} has no item_id column. Add one.")
            ids |= dict.fromkeys(cell_text(row.get(field)).strip() for row in batch.rows)
        notices += unmatched_ids([*ids], name_of(source), [*strata], name)
        earlier |= ids.keys()
    return earlier


def _rows(
    source: Any, id_field: str | None, picked: dict[str, str], strata: dict[str, SampleStratum]
) -> Iterator[Row]:
    for batch in read_items(source, id_field):
        for item, row in zip(batch.ids, batch.rows, strict=True):
            if item in picked:
                # An item of a sample already stands for several.
                earlier = label_number(decimal_point(cell_text(row.get(WEIGHT)))) or 1
                own = {name: value for name, value in row.items() if name not in ("item_id", *SAMPLE_COLUMNS)}
                yield {
                    "item_id": item,
                    **own,
                    WEIGHT: earlier * strata[picked[item]].weight,
                    STRATUM: picked[item],
                }


def _short_strata(strata: dict[str, SampleStratum], shares: dict[str, float], size: int) -> list[Notice]:
    short = [name for name, stratum in strata.items() if stratum.population + 1 <= shares[name] * size]
    thin = [name for name, stratum in strata.items() if stratum.drawn == 1 < stratum.population]
    said = {
        "stratum_exhausted": (
            short,
            "have too few items for their share; all were drawn, and more of the others",
        ),
        "stratum_thin": (thin, "are each represented by one item, so intervals will be wide; raise --size"),
    }
    return [
        Notice(code, f"These strata {text}: {listed(names)}.")
        for code, (names, text) in said.items()
        if names
    ]
