"""Decides which raters of a file give scores, and moves their numbers out of the labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from judgemeter.results.notice import Notice
from judgemeter.spec.scale import MAX_LABELS, label_key
from judgemeter.tables.cells import MISSING_WORDS, decimal_point, find_name, listed
from judgemeter.tables.coded import Coded, Mask
from judgemeter.tables.facts import ScoresAssumed
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.guess import Vocabulary
from judgemeter.tables.labels.label_table import emptied, pairs_of, stated_labels
from judgemeter.tables.labels.odd_cells import is_continuous, is_numeric, tidied
from judgemeter.tables.labels.raw import RawLabels
from judgemeter.tables.schema import SCORE, SCORE_THRESHOLD

# A criterion and a rater.
Who = tuple[str, str]
# Beside continuous scores, a judge with no more whole or half numbers than this still gives labels.
_MOST_STEPS = 11


@dataclass(frozen=True)
class _Cells:
    """What each rater has in a file's label cells and in its `score` column."""

    labels: dict[Who, Vocabulary]
    column: Coded | None
    in_column: set[Who]


def with_scores(files: Sequence[RawLabels], people: Collection[str], context: ReadContext) -> list[RawLabels]:
    """The files with `score` set wherever a rater is said to give scores, or plainly does."""
    files = [_with_hint(raw, people, context) for raw in files]
    if not (context.scorers or context.has_range or any(map(_may_hold_scores, files))):
        return list(files)
    cells = [_cells(raw) for raw in files]
    pooled: dict[Who, Vocabulary] = defaultdict(Counter)
    for who, words in (entry for own in cells for entry in own.labels.items()):
        pooled[who].update(words)
    assumed = _plainly_scores(pooled, people, context)
    return [_moved(raw, own, assumed, people, context) for raw, own in zip(files, cells, strict=True)]


def _with_hint(raw: RawLabels, people: Collection[str], context: ReadContext) -> RawLabels:
    """Warns of a judge whose every label is lost because it gives numbers on a declared scale of words."""
    declared = [label_key(label) for scale in context.all_scales for label in scale.labels]
    if not declared or context.cuts_asked or any(isinstance(key, float) for key in declared):
        return raw
    if not any(isinstance(_key(text), float) for text in raw.label.texts):
        return raw
    numeric = [who for who, words in _cells(raw).labels.items() if len(words) > 2 and is_numeric(words)]
    judges = sorted(
        {who[1] for who in numeric if who[1] not in people and not _is_asked(who, people, context)}
    )
    if not judges:
        return raw
    message = (
        f"{raw.grid.name}: the scale has only words, so the numbers of {listed(judges, 5)} are unparseable. "
        f"To read them as scores, add --score {judges[0]}, or give the criterion a `range` in the spec."
    )
    return replace(raw, notices=(*raw.notices, Notice("numbers_as_labels", message)))


def score_column(raw: RawLabels, name: str = SCORE) -> Coded | None:
    """A long file's column beside its labels. Without a `label` column, `score` is the label itself."""
    found = find_name(raw.grid.columns, name) if raw.shape.long else None
    return raw.grid.columns[found].take(raw.rows) if found and found != raw.shape.labels[0].name else None


def _may_hold_scores(raw: RawLabels) -> bool:
    """A quick test, so that a large file of words or of a few whole numbers is not counted by rater."""
    if len(raw.label.values) > MAX_LABELS or score_column(raw) is not None:
        return True
    return any(isinstance(key, float) and not key.is_integer() for key in map(_key, raw.label.texts))


def _key(text: str) -> str | float | None:
    return None if not text or text.casefold() in MISSING_WORDS else label_key(decimal_point(tidied(text)))


def _cells(raw: RawLabels) -> _Cells:
    group, names = pairs_of(raw.criterion, raw.rater)
    stated = stated_labels(raw)
    keys, width = [_key(text) for text in stated.texts], len(stated.texts)
    labels: dict[Who, Vocabulary] = {who: Counter() for who in names}
    pairs, counts = np.unique(group.astype(np.int64) * width + stated.codes, return_counts=True)
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        if (key := keys[pair % width]) is not None:
            labels[names[pair // width]][key] += count
    column = score_column(raw)
    numbered = group[column.where(lambda text: isinstance(_key(text), float))] if column else group[:0]
    return _Cells(labels, column, {names[code] for code in np.unique(numbered)})


def _plainly_scores(pooled: dict[Who, Vocabulary], people: Collection[str], context: ReadContext) -> set[Who]:
    """The raters of scores on each criterion that has continuous numbers and no declared scale.

    `--threshold` asks for scores, so then a declared scale is no obstacle.
    """
    criteria: dict[str, dict[str, Vocabulary]] = defaultdict(dict)
    for (criterion, rater), words in pooled.items():
        if context.cuts_asked or not (context.scale or criterion in context.scales):
            criteria[criterion][rater] = words
    found = set()
    for criterion, raters in criteria.items():
        numeric = {rater: words for rater, words in raters.items() if is_numeric(words)}
        continuous = {rater for rater, words in numeric.items() if is_continuous(words)}
        whole: Vocabulary = Counter()
        for words in numeric.values():
            whole.update(words)
        if not continuous and not is_continuous(whole):
            continue
        worded = any(words and rater in people and rater not in numeric for rater, words in raters.items())
        for rater, words in numeric.items():
            halves = all(isinstance(word, str) or (2 * word).is_integer() for word in words)
            steps = halves and (rater in people or (len(words) <= _MOST_STEPS and not worded))
            if rater in continuous or not steps:
                found.add((criterion, rater))
    return found


def _is_asked(who: Who, people: Collection[str], context: ReadContext) -> bool:
    criterion, rater = who
    scale = context.scales.get(criterion)
    by_spec = scale is not None and scale.range is not None and (rater not in people or scale.people_score)
    return by_spec or find_name(context.scorers, rater) is not None


def _moved(
    raw: RawLabels, cells: _Cells, assumed: set[Who], people: Collection[str], context: ReadContext
) -> RawLabels:
    asked = {who for who in cells.labels if _is_asked(who, people, context)}
    from_column = {who for who in cells.in_column if who in asked or not cells.labels[who]}
    # An export's scores stand beside its labels, which may be the judge's own.
    beside = cells.in_column if score_column(raw, SCORE_THRESHOLD) else set()
    from_labels = {who for who in asked | assumed if is_numeric(cells.labels.get(who, {}), 0.5)}
    from_labels -= from_column | beside
    if not (from_column or beside or from_labels):
        return raw
    group, names = pairs_of(raw.criterion, raw.rater)

    def rows_of(chosen: set[Who]) -> Mask:
        return np.array([who in chosen for who in names])[group]

    score = emptied(raw.label, ~rows_of(from_labels))
    if cells.column:
        score = score.replaced_by(cells.column, rows_of(from_column | beside))
    guessed = tuple(dict.fromkeys(rater for _, rater in sorted(from_labels - asked)))
    return replace(
        raw,
        label=emptied(raw.label, rows_of(from_labels | (from_column - beside))),
        score=score,
        scorers=frozenset(from_labels | from_column | beside),
        notices=(*raw.notices, *([ScoresAssumed(raw.grid.name, guessed)] if guessed else [])),
    )
