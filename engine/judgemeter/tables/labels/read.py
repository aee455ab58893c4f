"""Label files as datasets: their criteria named, their scales settled, their raters told apart."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.notice import Notice
from judgemeter.spec.model import Spec
from judgemeter.spec.scale import Scale
from judgemeter.tables.cells import find_name, listed
from judgemeter.tables.dataset import Dataset, Design
from judgemeter.tables.formats.records import TableLike, opened
from judgemeter.tables.labels.hints import DEFAULT_CRITERION, Hints
from judgemeter.tables.labels.on_scale import pairs_of, stated_labels, to_dataset
from judgemeter.tables.labels.raw import Given, given_labels
from judgemeter.tables.labels.scales import Spellings, infer_scale
from judgemeter.tables.labels.stack import stack
from judgemeter.tables.tools.detect import source_grid


def read_given(source: TableLike, hints: Hints) -> Given:
    return given_labels(source_grid(opened(source), hints), hints)


def spec_hints(spec: Spec) -> Hints:
    items = spec.items
    named = (items.stratum, items.cluster, items.sample_weight, items.author)
    return Hints(scales=spec.scales, id_field=items.id, metadata=tuple(name for name in named if name))


def humans_given(spec: Spec) -> list[Given]:
    """The spec's [humans] files, without the criteria that the spec lacks."""
    hints = replace(spec_hints(spec), all_people=True)
    files = []
    for path in spec.humans.paths if spec.humans else ():
        given = read_given(spec.locate(path), hints)
        models = [name for name, kind in given.kinds.items() if kind == "llm"]
        if models:
            message = (
                f"{given.grid.name} is under [humans] but marks {listed(models)} as llm; "
                "they count as judges."
            )
            given = replace(given, notices=(*given.notices, Notice("llm_among_humans", message)))
        files.append(given)
    return files


def read_humans(spec: Spec) -> Dataset:
    """The spec's [humans] files, on the spec's scales; an empty dataset where it has none."""
    files = [name_criteria(given, spec.scales, strict=True) for given in humans_given(spec)]
    people = {name for given in files for name, kind in given.kinds.items() if kind == "human"}
    scales, notices = (spec.scales, []) if spec.scales else infer_scales(files, people, (), None)
    datasets = [to_dataset(given, scales, people, spec_hints(spec).metadata) for given in files]
    whole = stack(datasets, [given.grid.name for given in files])
    design = Design(sampled=spec.humans.sampled if spec.humans else None)
    return replace(whole, scales=scales, design=design, warnings=(*whole.warnings, *notices))


def name_criteria(given: Given, known: Collection[str], *, strict: bool) -> Given:
    """Spells criteria as `known` does. A file that names none takes the only known one.

    With `strict`, the file must have a known criterion, and is told which others are left out.
    """
    file = given.grid.name
    unnamed = not given.criterion.filled().all()
    if unnamed and len(known) > 1 and DEFAULT_CRITERION not in known:
        raise InputError(
            f"{file} names no criterion, and there are several ({listed(known)}). "
            "Add a criterion column, or name wide columns RATER:CRITERION."
        )
    default = next(iter(known)) if len(known) == 1 else DEFAULT_CRITERION
    stated = given.criterion.counts()

    def respell(name: str) -> str:
        name = name or DEFAULT_CRITERION
        return find_name(known, name) or (
            default if name == DEFAULT_CRITERION and default not in stated else name
        )

    given = replace(given, criterion=given.criterion.map(respell))
    present = list(given.criterion.counts())
    others = [name for name in present if name not in known]
    if not (strict and known and others):
        return given
    if others == present:
        hint = did_you_mean(others[0], known) or " Rename it in one of them."
        raise InputError(f'{file}: "{others[0]}" is not a criterion of the spec ({listed(known)}).{hint}')
    message = f"{file}: left out {listed(others)}, which the spec has no criterion for."
    return replace(given, notices=(*given.notices, Notice("criteria_left_out", message)))


def spellings(files: Sequence[Given], people: Collection[str]) -> dict[str, Spellings]:
    found: dict[str, Spellings] = {}
    for given in files:
        codes, pairs = pairs_of(given.criterion, stated_labels(given))
        parts = (slice(None), given.rater.where(people.__contains__), given.outcome.where("ok".__eq__))
        tallies = [np.bincount(codes[part], minlength=len(pairs)).tolist() for part in parts]
        for (criterion, text), count, by_people, verdicts in zip(pairs, *tallies, strict=True):
            seen = found.setdefault(criterion, Spellings())
            if text:
                seen.counts[text] += count
                seen.by_people.update([text] if by_people else [])
                seen.verdicts.update([text] if verdicts else [])
    return found


def infer_scales(
    files: Sequence[Given], people: Collection[str], declared: Collection[str], ordered: bool | None
) -> tuple[Mapping[str, Scale], list[Notice]]:
    """A scale for each criterion that is not among the `declared`, from all the files together."""
    scales, notices = {}, []
    open_files = [given for given in files if any(name not in declared for name in given.criterion.counts())]
    for criterion, seen in spellings(open_files, people).items():
        if criterion not in declared:
            scales[criterion], said = infer_scale(criterion, seen, ordered)
            notices += said
    return scales, notices
