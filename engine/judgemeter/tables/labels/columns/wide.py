"""Finds the columns of labels in a file that has no column of raters."""

import re
from collections import Counter
from pathlib import PurePath

from judgemeter.errors import SeveralReadings
from judgemeter.spec.scale import label_key
from judgemeter.tables.cells import find_name, listed, name_key
from judgemeter.tables.coded import Coded
from judgemeter.tables.labels.columns import names
from judgemeter.tables.labels.columns.derived import without_majority
from judgemeter.tables.labels.columns.header_grid import find_grid, with_colons, with_known_criterion
from judgemeter.tables.labels.columns.names import LABEL_NAMES
from judgemeter.tables.labels.columns.readings import LabelColumn, as_criteria, as_raters
from judgemeter.tables.labels.columns.scores import asked_columns, continuous_columns, numeric_judges
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.guess import (
    YES_OR_NO,
    Vocabulary,
    by_scale,
    class_columns,
    label_like,
    vocabulary,
)

# A column with fewer cells than this may be constant by chance.
_ENOUGH_CELLS = 10
_PLAIN_NAMES = (*LABEL_NAMES, "winner")


def wide_columns(free: dict[str, Coded], context: ReadContext, file: str) -> list[LabelColumn]:
    found = _by_cells(free, context, file)
    if context.all_scales or context.scorers or any(_is_named(column, context) for column in found):
        return found
    return _or_classes(found, free, context, file)


def _is_named(column: LabelColumn, context: ReadContext) -> bool:
    """Whether the header or an option says that the column holds labels."""
    worded = names.criterion_words(column.name) or any(map(names.is_filler, names.words_of(column.name)))
    return bool(worded or column.rater != column.name or _is_rater(column.name, context))


def _or_classes(
    found: list[LabelColumn], free: dict[str, Coded], context: ReadContext, file: str
) -> list[LabelColumn]:
    """Columns such as `human_category` and `gpt_category` may be the labels, if no header names others."""
    groups = by_scale(class_columns(free))
    raters = next((group for group in groups if len(group) > 1 and any(map(names.names_rater, group))), [])
    others = [column.name for column in found]
    if raters and not (set(others) - set(raters)):
        return [LabelColumn(name, name) for name in raters]
    if raters:
        problem = f"{file}: it is not clear which columns are raters: {listed(raters)}; or {listed(others)}."
        raise SeveralReadings(problem, [as_raters(raters, context), as_raters(others, context)])
    category = find_name([name for group in groups for name in group], "category")
    is_alone = (
        len(others) == 1 and not context.people and name_key(others[0]) not in name_key(PurePath(file).stem)
    )
    if category and is_alone and category not in others:
        problem = f"{file}: either {category} or {others[0]} may hold the labels."
        raise SeveralReadings(problem, [as_criteria([category]), as_raters(others, context)])
    return found


def _by_cells(free: dict[str, Coded], context: ReadContext, file: str) -> list[LabelColumn]:
    """Continuous columns are scores if asked for, or if the file would otherwise have nothing to compare."""
    if scored := asked_columns(free, context):
        return _columns(free, scored, context, file)
    scored = [] if context.all_scales else continuous_columns(free)
    found = _columns({name: free[name] for name in free if name not in scored}, [], context, file)
    if found and all(c.criterion is None and c.rater and find_name(context.people, c.name) for c in found):
        # People alone leave nothing to calibrate, so a judge on another scale is not item metadata.
        rest = {name: column for name, column in free.items() if all(name != c.name for c in found)}
        if judges := [] if context.all_scales or context.all_people else numeric_judges(rest):
            judges += [name for name in scored if name not in judges and len(found) == 1]
            return [*found, *(LabelColumn(name, name) for name in judges)]
    if len(found) > 1 or not scored or find_name([column.name for column in found], *_PLAIN_NAMES):
        return found
    if found and len(scored) == 1 and not (names.names_rater(*scored) or find_name(scored, *LABEL_NAMES)):
        return found
    return _columns(free, scored, context, file)


def _columns(free: dict[str, Coded], scored: list[str], context: ReadContext, file: str) -> list[LabelColumn]:
    candidates = label_like(free, context) | {name: vocabulary(free[name]) for name in scored}
    colons = with_colons(free)
    named = [column for name in free if (column := with_known_criterion(name, context) or colons.get(name))]
    named = [column for column in named if column.rater is None or column.name in candidates]
    if named and len({*context.scales, *(column.criterion for column in named)}) > 1:
        return named
    grid = find_grid(candidates | _named_like_metadata(free, candidates), context, file)
    if grid and (not named or len({column.criterion for column in grid}) > 1):
        return grid
    rest = {name: column for name, column in free.items() if all(name != c.name for c in named)}
    labels = {name: column for name, column in rest.items() if name not in scored}
    candidates = {name: words for name, words in candidates.items() if name not in scored}
    found = _sharing_a_scale(labels, {c.name: free[c.name] for c in named}, candidates, context, file)
    found = [name for name in rest if name in found or name in scored]
    unclaimed = [name for name in found if not find_name((*context.people, *context.scorers), name)]
    if named:
        others = [LabelColumn(name, None, name) for name in unclaimed if _is_bare_criterion(name)]
        raters = [name for name in found if all(name != column.name for column in others)]
        return [*named, *others, *(LabelColumn(name, name, named[0].criterion) for name in raters)]
    if scored and len(found) > 1:
        of_one = found == unclaimed == scored and all(map(names.names_criterion, found))
        return [LabelColumn(name, None, name) if of_one else LabelColumn(name, name) for name in found]
    if not scored and (criteria := _criteria(found, candidates, context, file)):
        return [LabelColumn(name, None, name) for name in criteria]
    if len(found) == len(unclaimed) == 1 and (find_name(found, *_PLAIN_NAMES) or _is_bare_criterion(*found)):
        return [LabelColumn(found[0])]
    return [LabelColumn(name, name) for name in without_majority(found, free, context)]


def _is_bare_criterion(name: str) -> bool:
    return all(names.is_filler(w) or names.criterion_words(w) for w in names.words_of(name)) and bool(
        names.criterion_words(name)
    )


def _named_like_metadata(free: dict[str, Coded], candidates: dict[str, Vocabulary]) -> dict[str, Vocabulary]:
    """A criterion may be called `reasoning` or `length`, if a person gave it the labels of the others."""
    labels = {word for words in candidates.values() for word in words}
    asked = {names.words_of(name)[-1] for name in free if names.names_person(name)}
    asked &= {"reasoning", "length", "difficulty", "language", "explanation", "match"}
    found = {name: vocabulary(free[name]) for name in free if asked.intersection(names.words_of(name)[-1:])}
    return {name: words for name, words in found.items() if len(words) > 1 and words.keys() <= labels}


def _criteria(
    found: list[str], candidates: dict[str, Vocabulary], context: ReadContext, file: str
) -> list[str]:
    """The columns to read as one rater's criteria, where the headers are words for criteria."""
    worded = [name for name in found if names.names_criterion(name) and not find_name(context.people, name)]
    if not worded:
        return []
    stems = [names.criterion_words(name) for name in found]
    # `relevance_ann` and `relevance_bob` are raters, unlike `answer_relevance`.
    aspects = all(names.ASPECTS.intersection(names.words_of(name)) for name in found)
    if len(found) > 1 and set.intersection(*stems) and not aspects:
        return []
    others = [name for name in found if name not in worded]
    # A rubric's own words, such as `evidence`, stand among common ones.
    rubric = len(set().union(*stems)) > 2 and len(worded) >= 2 * len(others)
    if not others or (rubric and not any(_is_rater(name, context) for name in others)):
        every = [name for name in candidates if name in found or names.names_criterion(name)]
        return every if len(every) > 1 else []
    if len(worded) == len(others) == 1 and (names.names_rater(*others) or find_name(context.people, *others)):
        return []
    readings = [as_criteria(found), as_raters(found, context)]
    readings += [as_criteria(worded)] if len(worded) > 1 else []
    readings += [as_raters(others, context)] if len(others) > 1 else []
    problem = f"{file}: the columns {listed(found)} share a scale, but {listed(worded)} may name criteria."
    raise SeveralReadings(problem, readings)


def _sharing_a_scale(
    columns: dict[str, Coded],
    sure: dict[str, Coded],
    candidates: dict[str, Vocabulary],
    context: ReadContext,
    file: str,
) -> list[str]:
    """The columns that share a vocabulary with the people or the `sure` columns, else the likeliest group."""
    people = {name: columns[name] for person in context.people if (name := find_name(columns, person))}
    anchors = {name: vocabulary(column) for name, column in (sure | people).items()}
    candidates = candidates | anchors
    # Two raters who each give one label throughout may share no word.
    constant = [name for name, words in candidates.items() if len(words) == 1]
    if len(columns) == 2 and constant == list(columns) and not find_name(columns, *LABEL_NAMES):
        return constant
    if context.all_scales:
        chosen = _without_constants(list(candidates), candidates, context)
        chosen = chosen or [find_name(columns, *LABEL_NAMES) or ""]
        shared = {label_key(label) for scale in context.all_scales for label in scale.labels}
    else:
        groups = [_without_constants(group, candidates, context) for group in by_scale(candidates)]
        chosen = [name for group in groups if anchors.keys() & group for name in group]
        chosen = chosen or _likeliest(groups, candidates, columns, context, file)
        _check_ranges(chosen, candidates, context, file)
        shared = {word for name in chosen for word in candidates.get(name, ())}
    return [n for n, column in columns.items() if n in chosen or _holds_label_words(n, column, shared)]


def _is_rater(name: str, context: ReadContext) -> bool:
    return names.names_rater(name) or find_name(context.people, name) is not None


def _without_constants(group: list[str], words: dict[str, Vocabulary], context: ReadContext) -> list[str]:
    """Drop the columns that hold one number, or one yes or no, unless they are named as raters."""

    def is_constant(name: str) -> bool:
        plain = all(isinstance(word, float) or word in YES_OR_NO for word in words[name])
        named = _is_rater(name, context) or len(name) == 1 or names.criterion_words(name)
        return len(words[name]) == 1 and words[name].total() >= _ENOUGH_CELLS and plain and not named

    return [name for name in group if not is_constant(name) or find_name([name], *LABEL_NAMES)] or (
        group if len(group) == len(words) else []
    )


def _holds_label_words(name: str, column: Coded, labels: set[str | float]) -> bool:
    """A column such as `new_prompt` is a rater's after all if it holds the raters' own words."""
    telling = {word for word in labels if isinstance(word, str)} - YES_OR_NO
    if not telling or re.search("majority|consensus|agree|confidence$|^confidence", name_key(name)):
        return False
    words = vocabulary(column)
    return sum(words[word] for word in telling) > 0.8 * words.total()


def _likeliest(
    groups: list[list[str]],
    words: dict[str, Vocabulary],
    columns: dict[str, Coded],
    context: ReadContext,
    file: str,
) -> list[str]:
    """The largest group, among those with headers that name raters or criteria if there are any."""
    plain = find_name(columns, *_PLAIN_NAMES)

    def merit(group: list[str]) -> tuple[bool, bool, bool, int, bool]:
        varies = any(len(words[name]) > 1 for name in group)
        named = any(map(names.names_rater, group))
        worded = any(map(names.names_criterion, group))
        return named and len(group) > 1, varies or plain in group, len(group) > 1, len(group), named or worded

    best = max(map(merit, groups), default=None)
    rivals = [group for group in groups if group and merit(group) == best]
    if plain and (not rivals or len(rivals[0]) < 2):
        return [plain]
    if not rivals or all(names.names_criterion(name) for group in rivals for name in group):
        return rivals[0] if rivals else []
    readings = [as_raters(g, context) if len(g) > 1 else as_criteria(g) for g in rivals[:6]]
    if len(rivals) > 1 and all(len(group) == 1 and names.names_rater(*group) for group in rivals):
        readings.append(as_raters([name for (name,) in rivals], context))
    flags = all(words[n].keys() <= YES_OR_NO and not names.names_rater(n) for n in rivals[0])
    if flags and plain and all(plain not in group for group in rivals) and plain in words:
        readings.insert(0, as_criteria([plain]))
    if len(readings) > 1:
        shown = "; or ".join(listed(group) for group in rivals[:6])
        raise SeveralReadings(f"{file}: it is not clear which columns are raters: {shown}.", readings)
    return rivals[0]


def _check_ranges(chosen: list[str], words: dict[str, Vocabulary], context: ReadContext, file: str) -> None:
    """Ask about a column of small numbers, such as a count, that leaves the named raters' scale."""
    raters = [name for name in chosen if _is_rater(name, context)]
    seen: Vocabulary = sum((words[name] for name in raters), Counter())
    numbers = [word for word in seen if isinstance(word, float)]
    if len(raters) < 2 or not numbers or seen.total() < 4 * _ENOUGH_CELLS:
        return
    low, high = min(numbers), max(numbers)

    def strays(name: str) -> bool:
        outside = sum(n for w, n in words[name].items() if isinstance(w, float) and not low <= w <= high)
        return outside > 0.15 * words[name].total()

    if odd := [name for name in chosen if strays(name)]:
        kept = [name for name in chosen if name not in odd]
        problem = f"{file}: {listed(odd)} may not be raters, since {listed(raters)} use other numbers."
        raise SeveralReadings(problem, [as_raters(kept, context), as_raters(chosen, context)])
