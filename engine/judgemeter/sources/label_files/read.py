"""Label files as sources: reading one, and naming its criteria."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.notice import Notice
from judgemeter.sources.options import as_list
from judgemeter.spec.model import Spec
from judgemeter.tables.cells import find_name, listed
from judgemeter.tables.formats.records import TableLike
from judgemeter.tables.labels.context import DEFAULT_CRITERION, ReadContext
from judgemeter.tables.labels.raw import RawLabels, raw_labels
from judgemeter.tables.tools.detect import source_grid


def read_label_file(source: TableLike, context: ReadContext) -> RawLabels:
    return raw_labels(source_grid(source, context), context)


def spec_context(spec: Spec) -> ReadContext:
    items = spec.items
    named = (items.stratum, items.cluster, items.sample_weight, items.author)
    metadata = tuple(name for name in named if name)
    return ReadContext(scales=spec.scales, id_field=items.id, metadata=metadata, judges=tuple(spec.judges))


def with_described_columns(context: ReadContext, options: Mapping[str, Any]) -> ReadContext:
    """Add the options that describe a table by hand, which are also keys of [humans]."""
    stated = options.get("column")
    entries = [f"{c}={m}" for c, m in stated.items()] if isinstance(stated, Mapping) else as_list(stated)
    columns: dict[str, tuple[str, str | None]] = {}
    for entry in entries:
        column, _, meaning = (part.strip() for part in entry.partition("="))
        rater, _, criterion = meaning.rpartition(":") if ":" in meaning else (meaning, "", "")
        if not column or column in columns:
            raise InputError(f'--column "{entry}": write COL=RATER:CRITERION, once for each column.')
        columns[column] = (rater.strip() or column, criterion.strip() or None)
    return replace(
        context,
        columns=columns,
        id_columns=tuple(map(str, as_list(options.get("id")))),
        rater_column=options.get("rater_column"),
        label_columns=tuple(map(str, as_list(options.get("label_column")))),
        criterion_column=options.get("criterion_column"),
        worksheet=options.get("worksheet"),
    )


def name_criteria(raw: RawLabels, known: Collection[str], *, strict: bool, spec: Spec | None) -> RawLabels:
    """Spell the file's criteria as `known` does. A file that names none takes the only known criterion.

    With `strict`, the file must have a known criterion, and its other criteria are recorded as left out.
    """
    file = raw.grid.name
    unnamed = not raw.criterion.filled().all()
    if unnamed and len(known) > 1 and DEFAULT_CRITERION not in known:
        raise InputError(
            f"{file} names no criterion, and there are several ({listed(known)}). "
            "Add a criterion column, or name wide columns RATER:CRITERION."
        )
    default = next(iter(known)) if len(known) == 1 else DEFAULT_CRITERION
    stated = raw.criterion.counts()

    def respell(name: str) -> str:
        name = name or DEFAULT_CRITERION
        return find_name(known, name) or (
            default if name == DEFAULT_CRITERION and default not in stated else name
        )

    raw = replace(raw, criterion=raw.criterion.map(respell))
    present = list(raw.criterion.counts())
    others = [name for name in present if name not in known]
    if not (strict and known and others):
        return raw
    computed = [*spec.all_criteria, *spec.item_scores] if spec else []
    # An export has an outcome for each row, and holds rows that are now worked out again.
    given = [name for name in others if find_name(computed, name) and "outcome" not in raw.shape.roles]
    replaced = (
        f"{file}: the labels for {listed(given)} are not used, because the spec works them out from those "
        f"for {listed(known)}. To use them, give a spec that lists them as plain criteria."
    )
    if given == present:
        raise InputError(replaced)
    if given:
        raw = replace(raw, notices=(*raw.notices, Notice("labels_derived", replaced)))
    if others == present:
        hint = did_you_mean(others[0], known) or " Rename it in one of them."
        raise InputError(f'{file}: "{others[0]}" is not a criterion of the spec ({listed(known)}).{hint}')
    left_out = tuple(name for name in others if not find_name(computed, name))
    return replace(raw, reading=replace(raw.reading, criteria_left_out=left_out))
