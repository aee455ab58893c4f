"""Reads headers that name both a rater and a criterion, such as `tone_human` and `Facts (judge)`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from judgemeter.errors import SeveralReadings
from judgemeter.tables.cells import find_name, name_key
from judgemeter.tables.labels.columns import names
from judgemeter.tables.labels.columns.readings import LabelColumn, as_grid, as_raters
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.guess import Vocabulary, alike

# The two parts of a header.
Halves = tuple[str, str]


def with_known_criterion(name: str, context: ReadContext) -> LabelColumn | None:
    """Read a header such as `tone`, `ann:tone`, `ann_tone` or `tone (ann)`, for a known criterion."""
    for criterion in sorted(context.scales, key=len, reverse=True):
        if name_key(name) == name_key(criterion):
            return LabelColumn(name, None, criterion)
        word, gap = re.escape(criterion), r"[\s_.:/(-]+"
        found = re.fullmatch(rf"(.+?){gap}{word}\)?|{word}{gap}(.+?)\)?", name[:300], re.IGNORECASE)
        if found:
            return LabelColumn(name, found[1] or found[2], criterion)
    return None


def with_colons(headers: Iterable[str]) -> dict[str, LabelColumn]:
    """The headers of the form RATER:CRITERION. A colon also occurs in models' names, such as llama3:8b."""
    halves = {name: [h.strip() for h in name.rsplit(":", 1)] for name in headers if ":" in name.strip(":")}
    raters, criteria = (Counter(pair[side] for pair in halves.values()) for side in (0, 1))
    found = {}
    for name, (rater, criterion) in halves.items():
        tag = criterion[:1].isdigit() or criterion == "latest"
        if not tag and (criteria[criterion] > 1 or raters[rater] > 1):
            backwards = names.names_criterion(rater) and not names.criterion_words(criterion)
            found[name] = LabelColumn(name, *((criterion, rater) if backwards else (rater, criterion)))
    return found


def find_grid(candidates: Mapping[str, Vocabulary], context: ReadContext, file: str) -> list[LabelColumn]:
    """The columns whose headers form a grid of raters by criteria, which may have gaps. Else none."""
    columns: list[LabelColumn] = []
    unsure: list[LabelColumn] = []
    for block in _blocks(_best_halves(list(candidates), context)):
        ways = _orientations(block, candidates, context)
        columns += ways[0] if ways else []
        unsure += ways[0] if len(ways) > 1 else []
    criteria = {str(column.criterion) for column in columns}
    if len(criteria) < 2:
        return _one_criterion(columns, context)
    columns = _with_bare_criteria(columns, candidates)
    compared = len(columns) > len(criteria)
    if not compared and all(column.rater is None or column.rater[0].isdigit() for column in columns):
        # The numbers in `correct_0_1` and `fluency_1_5` are the ends of a scale.
        return []
    taken = {column.name for column in columns}
    known = any(_is_criterion(name, context) for name in criteria)
    beside = [
        name
        for name, words in candidates.items()
        if name not in taken and len(words) > 1 and any(alike(words, candidates[other]) for other in taken)
    ]
    plain_raters = [name for name in beside if names.names_rater(name) or find_name(context.people, name)]
    whole_names = any(find_name(taken, person) for person in context.people)
    if not known and (plain_raters or whole_names or context.scales):
        return []
    # Headers of other kinds share words by chance, which gives a grid that is mostly gaps.
    sparse = 2 * len(columns) < len(criteria) * len({column.rater for column in columns})
    if unsure or plain_raters or (beside and not known) or sparse:
        turned = [replace(c, rater=c.criterion, criterion=c.rater) if c in unsure else c for c in columns]
        every = [name for name in candidates if name in taken or name in beside]
        grids = [as_grid(way, context) for way in ([columns, turned] if unsure else [columns])]
        problem = f"{file}: it is not clear which words of the headers are raters and which are criteria."
        problem += " If no reading below fits, name each column of labels with --column COL=RATER:CRITERION."
        raise SeveralReadings(problem, [*grids, as_raters(every, context)])
    return [replace(c, person=not context.people and names.names_person(c.rater or "")) for c in columns]


def _one_criterion(columns: list[LabelColumn], context: ReadContext) -> list[LabelColumn]:
    """`tone_ann` and `tone_bob` are the raters' whole names, unless `--human` names one as `ann`."""
    raters = [str(column.rater) for column in columns]
    return columns if any(find_name(raters, person) for person in context.people) else []


def _with_bare_criteria(columns: list[LabelColumn], headers: Iterable[str]) -> list[LabelColumn]:
    """Add `tone` beside `tone_judge`. Its rater has no name of its own."""
    criteria = {names.words_of(str(column.criterion)): column.criterion for column in columns}
    found = {column.name: column for column in columns}
    for name in headers:
        words = tuple(word for word in names.words_of(name) if not names.is_filler(word))
        if name not in found and words in criteria:
            found[name] = LabelColumn(name, None, criteria[words])
    return [found[name] for name in headers if name in found]


def _splits(header: str) -> Iterator[Halves]:
    spans = names.word_spans(header)
    telling = [span for span in spans if not names.is_filler(header[slice(*span)].casefold())]
    spans = telling if len(telling) > 1 else spans
    for cut in range(1, len(spans)):
        yield header[spans[0][0] : spans[cut - 1][1]], header[spans[cut][0] : spans[-1][1]]


def _best_halves(headers: Sequence[str], context: ReadContext) -> dict[str, Halves]:
    """Split each header where its parts recur in the most headers. Each part gets one spelling."""
    splits = {header: list(_splits(header)) for header in headers}
    uses = Counter(names.words_of(part) for found in splits.values() for pair in found for part in pair)
    uses.update(names.words_of(header) for header in headers)
    spelled: dict[tuple[str, ...], str] = {}

    def merit(pair: Halves) -> tuple[bool, bool, int, int, int]:
        counts = [uses[names.words_of(part)] for part in pair]
        rater = [part for part in pair if names.is_only_rater(part) or find_name(context.people, part)]
        clean = len(rater) == 1 and sum(map(names.names_rater, pair)) < 2
        numbered = any(map(names.is_variant, pair))
        return min(counts) > 1, clean, min(counts), len(rater[0]) if clean else numbered, sum(counts)

    best = {}
    for header, found in splits.items():
        if recurring := [pair for pair in found if any(uses[names.words_of(part)] > 1 for part in pair)]:
            first, second = (spelled.setdefault(names.words_of(p), p) for p in max(recurring, key=merit))
            best[header] = first, second
    return best


def _blocks(halves: Mapping[str, Halves]) -> Iterator[dict[str, Halves]]:
    """Sets of headers that are linked by shared parts, turned so that each part is always on one side."""
    left = dict(halves)
    while left:
        first = next(iter(left.values()))
        side, block, grown = {first[0]: 0}, {}, True
        while grown:
            grown = False
            for header, (a, b) in list(left.items()):
                if a in side or b in side:
                    a, b = (b, a) if side.get(a) == 1 or side.get(b) == 0 else (a, b)
                    side |= {a: side.get(a, 0), b: side.get(b, 1)}
                    block[header], grown = (a, b), True
                    del left[header]
        if all((side[a], side[b]) == (0, 1) for a, b in block.values()):
            yield block


def _is_criterion(part: str, context: ReadContext) -> bool:
    return names.names_criterion(part) or find_name(context.scales, part) is not None


def _orientations(
    block: Mapping[str, Halves], words: Mapping[str, Vocabulary], context: ReadContext
) -> list[list[LabelColumn]]:
    """The ways to take one side of a block as raters and the other as criteria: none, one or both."""
    ways = []
    for side in (0, 1):
        columns = [LabelColumn(name, pair[side], pair[1 - side]) for name, pair in block.items()]
        raters, criteria = ({pair[at] for pair in block.values()} for at in (side, 1 - side))
        known = sum(_is_criterion(name, context) for name in criteria) / len(criteria)
        named = any(names.names_rater(name) or find_name(context.people, name) for name in raters)
        impossible = (
            any(names.is_only_rater(name) or find_name(context.people, name) for name in criteria)
            or 2 * sum(map(names.is_variant, criteria)) >= len(criteria)
            or any(_is_criterion(name, context) for name in raters)
            or all(name.casefold() in names.ASPECTS for name in raters)
        )
        crossed = min(len(raters), len(criteria)) > 1
        if not impossible and (crossed or known >= 0.5) and _scales_fit(columns, words):
            ways.append((bool(named or known), columns))
    if any(plain for plain, _ in ways):
        ways = [way for way in ways if way[0]]
    elif len(ways) == 1 and all(names.is_variant(str(column.rater)) for column in ways[0][1]):
        # `ann_1, ann_2, bob_1, bob_2` may be two rounds of two raters, or two raters of two criteria.
        ways *= 2
    return [columns for _, columns in ways]


def _scales_fit(columns: Sequence[LabelColumn], words: Mapping[str, Vocabulary]) -> bool:
    """Whether the raters of each criterion share a scale. Words of criteria outweigh this."""
    first: dict[str | None, Vocabulary] = {}
    return all(
        alike(first.setdefault(c.criterion, words[c.name]), words[c.name])
        or names.names_criterion(str(c.criterion))
        for c in columns
    )
