"""`sample`: a seeded, frozen, stratified sample of the items."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from judgemeter.analysis.panel.bins import bin_cuts
from judgemeter.errors import InputError
from judgemeter.labelling.clusters import draw_items, read_clusters
from judgemeter.labelling.draw import parse_shares
from judgemeter.labelling.sample_file import excluded_ids, record_path, write_sample
from judgemeter.labelling.strata import assign_strata, rater_labels
from judgemeter.results.base import json_document
from judgemeter.results.sample import Sample
from judgemeter.sources.load import Source, as_sources
from judgemeter.sources.options import as_list
from judgemeter.sources.overwriting import check_outputs, check_outside_runs
from judgemeter.spec.load import load_spec
from judgemeter.spec.model import Items, Spec
from judgemeter.tables.formats.records import TableLike, name_of, on_worksheet, opened, path_of
from judgemeter.tables.formats.write import table_format, writing
from judgemeter.tables.items.entries import item_of, read_entries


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
    held_out: float | None = None,
    cluster: str | None = None,
) -> Sample:
    """Draw a sample and write it as an items file, with a JSON record of its design beside it.

    Args:
        items: An items file or table, or a spec that names one.
        out: The sample file: .jsonl, .csv or .parquet. A different file there is never replaced.
        size: How many items to draw. An item comes with its whole checklist.
        seed: The same seed and items give the same sample, in any order of rows.
        by: Item fields whose values are the strata.
        by_label: A run or label file whose labels are the strata. With `by`, the two are crossed.
        rater: The rater whose labels to use, if `by_label` has several.
        criterion: The criterion whose labels to use, if `by_label` has several.
        bins: Cut points that group numbers into strata. They apply to `by_label`, or else to the last `by`.
        share: Chosen shares, such as `{"fail": 0.4}`; other strata fill the rest. Default: equal shares.
        proportional: Give each stratum its share of the population.
        exclude: Earlier samples or label files, whose items are left out.
        id: The field that holds the ids. Default: `item_id`, else `id`, else the row number.
        held_out: The share to set aside. Lists of disputes leave those out, and a gate can use them alone.
        cluster: Draw together the items that share this field, such as every system's answer to a prompt.
            The sample then has about `size` items.
    """
    path, fields, cuts, shares = Path(out), as_list(by), bin_cuts(bins), parse_shares(share)
    table_format(path)
    if by_label is None and (rater or criterion or (not fields and (cuts or shares))):
        raise InputError(
            "These options need strata. Add --by-label SOURCE, or --by COLUMN for bins and shares."
        )
    check_outside_runs(path)
    # The sample file itself is never replaced.
    if not path.exists():
        check_outputs(
            [record_path(path)], [items, by_label, *([] if exclude is None else as_sources(exclude))]
        )
    source, described = _items_of(items, id)
    id_field = described.id
    labels = (
        None
        if by_label is None
        else rater_labels(by_label, rater, criterion, cuts, each=bool(described.each))
    )
    cuts = [*labels.cuts] if labels else cuts
    judged = (
        {item_of(one) for batch in read_entries(source, described) for one in batch.ids}
        if described.each
        else None
    )
    strata, notices = assign_strata(source, id_field, fields, labels, cuts, described.each)
    name, files = name_of(source), [] if exclude is None else as_sources(exclude)
    earlier, unmatched = excluded_ids(files, [*strata], name)
    if judged is not None:
        # An item with an empty list has nothing to label.
        strata = {item: stratum for item, stratum in strata.items() if item in judged}
    eligible = {item: stratum for item, stratum in strata.items() if item not in earlier}
    if not 1 <= size <= len(eligible):
        raise InputError(f"--size is {size:,}, and {name} has {len(eligible):,} items to draw from.")
    clusters = read_clusters(source, id_field, cluster) if cluster else {}
    drawn = draw_items(eligible, clusters, size, seed, shares, proportional, held_out)
    design = "stratified" if len(drawn.strata) > 1 else "random"
    result = Sample(
        path=str(path),
        items=name,
        seed=seed,
        size=len(drawn.items),
        population=len(eligible),
        excluded=len(strata) - len(eligible),
        sampled="by_human_label" if labels and labels.human else design,
        by=tuple(fields),
        by_label=labels.origin if labels else None,
        bins=tuple(cuts),
        strata=drawn.strata,
        content_hash=write_sample(source, id_field, drawn, path),
        held_out=len(drawn.held_out) or None,
        cluster=cluster,
        warnings=(*notices, *unmatched, *drawn.warnings),
    )
    with writing(record_path(path)) as stream:
        stream.write(json_document(result))
    return result


def _items_of(items: TableLike | Spec, id_field: str | None) -> tuple[Any, Items]:
    path = path_of(items)
    if isinstance(items, Spec) or (path and path.suffix == ".toml"):
        spec = load_spec(items)
        if spec.items.path is None:
            raise InputError(f"{spec.place} names no items. Add [items] with a path, or give the items file.")
        source = on_worksheet(opened(spec.locate(spec.items.path)), spec.items.worksheet)
        return source, spec.items.model_copy(update={"id": id_field or spec.items.id})
    return opened(items), Items(id=id_field or None)
