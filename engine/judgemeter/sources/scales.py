"""Each criterion's scale: from `--labels`, else the spec, else the run, else the labels themselves."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from judgemeter.errors import InputError, SpecError, did_you_mean
from judgemeter.results.notice import Notice
from judgemeter.spec.load import load_spec
from judgemeter.spec.scale import Scale, label_text
from judgemeter.tables.cells import listed
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.formats.grid import read_grid
from judgemeter.tables.labels.hints import Hints
from judgemeter.tables.labels.on_scale import to_dataset
from judgemeter.tables.labels.raw import Given, given_labels
from judgemeter.tables.labels.read import infer_scales, spellings
from judgemeter.tables.labels.scales import match_label
from judgemeter.tables.labels.stack import rater_kinds


def declared_scale(labels: Sequence[Any] | str | None, ordered: bool | None) -> Scale | None:
    """The scale of `--labels`, held to the rules of a spec's criterion."""
    if labels is None:
        return None
    texts = [
        text.strip() for text in (labels.split(",") if isinstance(labels, str) else map(label_text, labels))
    ]
    try:
        return load_spec({"criteria": {"x": {"labels": texts, "ordered": ordered}}}).scales["x"]
    except SpecError as error:
        cause = "give two or more, as in pass,fail." if len(texts) < 2 else str(error).split(": ", 2)[-1]
        raise InputError(f"--labels: {cause}") from None


def settle_scales(
    files: Sequence[Given],
    people: Collection[str],
    hints: Hints,
    ordered: bool | None,
    flag: Sequence[Any],
    strict: bool,
) -> tuple[dict[str, Scale], list[Notice]]:
    """With `strict`, a criterion that has no declared scale gets none."""
    scales = dict(hints.scales)
    if hints.scale is not None:
        words = {name: [*scale.labels] for name, scale in scales.items()}
        words = {name: [*seen.counts] for name, seen in spellings(files, people).items()} | words
        # Where criteria have different scales, the one that is given serves those that it fits.
        fitting = [name for name, texts in words.items() if any(match_label(hints.scale, t) for t in texts)]
        if not fitting and any(words.values()):
            found = listed(dict.fromkeys(text for texts in words.values() for text in texts))
            raise InputError(
                f"--labels: none of {listed(hints.scale.labels)} occurs. The labels are {found}."
            )
        for name in fitting or words:
            earlier = scales.get(name, hints.scale).flag
            scales[name] = replace(hints.scale, flag=tuple(filter(None, map(hints.scale.match, earlier))))
    if ordered is not None:
        scales = {name: scale.with_order(ordered) for name, scale in scales.items()}
    inferred, notices = ({}, []) if strict else infer_scales(files, people, scales, ordered)
    scales |= inferred
    if ordered and not any(scale.ordered for scale in scales.values()):
        raise InputError(
            "--ordered needs the order of the words. Give it with --labels, from lowest to highest."
        )
    return _flagged(scales, [label_text(label) for label in flag]), notices


def rescaled(run: Dataset, name: str, scales: Mapping[str, Scale]) -> Dataset:
    """A run on the settled scales. Its labels are read again only if the labels of a scale differ."""
    own = {criterion: scales[criterion] for criterion in run.scales}
    if all(set(own[criterion].labels) >= set(scale.labels) for criterion, scale in run.scales.items()):
        return replace(run, scales=own)
    grid = replace(read_grid(run.labels), name=name, place=lambda _: name)
    people = [rater for rater, kind in rater_kinds(run.labels).items() if kind == "human"]
    return replace(run, scales=own, labels=to_dataset(given_labels(grid, Hints()), own, people, ()).labels)


def _flagged(scales: dict[str, Scale], flag: list[str]) -> dict[str, Scale]:
    every = list(dict.fromkeys(label for scale in scales.values() for label in scale.labels))

    def known(text: str) -> bool:
        return any(scale.match(text) for scale in scales.values())

    flag = [part for text in flag for part in ([text] if known(text) else text.split(","))]
    for text in flag:
        if not known(text):
            hint = did_you_mean(text, every) or " If no rater gave it, declare the scale with --labels."
            raise InputError(f'--flag: "{text}" is not a label ({listed(every)}).{hint}')
    return {
        name: replace(scale, flag=tuple(dict.fromkeys(filter(None, map(scale.match, flag)))) or scale.flag)
        for name, scale in scales.items()
    }
