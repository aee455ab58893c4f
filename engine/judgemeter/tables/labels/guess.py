"""Guesses from the cells of a wide file which columns are raters and which are item metadata."""

import re
from collections import Counter

from judgemeter.errors import InputError
from judgemeter.spec.scale import MAX_LABELS, Scale, label_key
from judgemeter.tables.cells import MISSING_WORDS, decimal_point, find_name, listed, name_key
from judgemeter.tables.coded import Coded
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.scales import continuous_error, is_continuous, match_label

Vocabulary = Counter[str | float]

LABEL_NAMES = ("label", "score", "rating", "verdict", "grade", "value", "judgment", "judgement")

# Headers that describe an item even where their values look like labels, whole or as the last word.
_METADATA = re.compile(
    "(?:.*[_.])?(?:"
    "topic|category|subset|split|dataset|domain|language|lang|locale|source|task|type|group|stratum|cluster|"
    "conversation|turn|index|idx|number|no|id|weight|weights|difficulty|length|len|tokens|words|count|year|"
    "date|time|timestamp|version|seed|epoch|batch|fold|position|order|confidence|duration|temperature|"
    "question|prompt|instruction|input|output|response|answer|text|context|reference|note|notes|why|feedback|comment|"
    "comments|rationale|reason|reasoning|explanation|url|agree|agreement|match|mean|average|avg|median|"
    "total|sum|diff|difference|majority|consensus)"
)
_LONGEST_LABEL = 60


def label_like(columns: dict[str, Coded], context: ReadContext) -> dict[str, Vocabulary]:
    """The columns that could hold labels, with their words."""
    found = {}
    for name, column in columns.items():
        words = _vocabulary(column)
        if not words or _METADATA.fullmatch(name_key(name)):
            continue
        if context.all_scales:
            # Metadata may hold small numbers by chance, but hardly the scale's words.
            if any(
                _share_on(column, scale) >= (0.5 if scale.numeric else 0.2) for scale in context.all_scales
            ):
                found[name] = words
        elif _could_be_labels(words):
            found[name] = words
    return found


def label_columns(
    columns: dict[str, Coded], sure: dict[str, Coded], context: ReadContext, file: str
) -> list[str]:
    """The columns that share a vocabulary with the people or the `sure` columns, else the largest group."""
    people = {name: columns[name] for person in context.people if (name := find_name(columns, person))}
    anchors = {name: _vocabulary(column) for name, column in (sure | people).items()}
    candidates = label_like(columns, context) | anchors
    # Two raters who each give one label throughout may share no word.
    constant = [name for name, words in candidates.items() if len(words) == 1]
    if len(columns) == 2 and constant == list(columns) and not find_name(columns, *LABEL_NAMES):
        return constant
    if context.all_scales:
        chosen = set(candidates) or {find_name(columns, *LABEL_NAMES) or ""}
        shared = {label_key(label) for scale in context.all_scales for label in scale.labels}
    else:
        groups = _groups(candidates)
        chosen = {name for group in groups if anchors.keys() & group for name in group}
        chosen = chosen or set(_largest(groups, columns, file))
        shared = {word for name in chosen for word in candidates.get(name, ())}
    return [
        name for name, column in columns.items() if name in chosen or _holds_label_words(name, column, shared)
    ]


def _holds_label_words(name: str, column: Coded, labels: set[str | float]) -> bool:
    """A column such as `new_prompt` is a rater's after all if it holds the raters' own words."""
    words = _vocabulary(column)
    telling = {word for word in labels if isinstance(word, str)} - {"yes", "no", "true", "false", "y", "n"}
    derived = re.search("majority|consensus|agree", name_key(name))
    return not derived and sum(words[word] for word in telling) > 0.8 * words.total()


def _largest(groups: list[list[str]], columns: dict[str, Coded], file: str) -> list[str]:
    most = max(map(len, groups), default=0)
    if most < 2:
        scores = [name for name, column in columns.items() if is_continuous(_vocabulary(column))]
        plain = find_name(columns, *LABEL_NAMES)
        if plain:
            return [plain]
        if len(scores) > 1 or (scores and not groups):
            raise continuous_error(f'{file}: the column "{scores[0]}"', _vocabulary(columns[scores[0]]))
    rivals = [group for group in groups if len(group) == most]
    if len(rivals) > 1:
        raise InputError(
            f"{file}: it is not clear which columns are raters: "
            f"{'; or '.join(listed(group) for group in rivals[:6])}. "
            "Name each with --column COL=RATER:CRITERION, or give the scale with --labels."
        )
    return rivals[0] if rivals else []


def _vocabulary(column: Coded) -> Vocabulary:
    words: Vocabulary = Counter()
    for text, count in _sampled_counts(column).items():
        if text.casefold() not in MISSING_WORDS:
            words[label_key(decimal_point(text[: 2 * _LONGEST_LABEL]))] += count
    return words


def _sampled_counts(column: Coded) -> dict[str, int]:
    if len(column.values) > 20 * MAX_LABELS:
        column = Coded.from_arrow(column.values.take(column.codes[: 20 * MAX_LABELS]))
    return column.counts()


def _could_be_labels(words: Vocabulary) -> bool:
    common = words.most_common(MAX_LABELS)
    short = sum(count for word, count in common if len(str(word)) <= _LONGEST_LABEL)
    texts = all(isinstance(word, str) for word in words)
    unique = texts and len(words) > 10 and len(words) > 0.8 * words.total()
    return short >= 0.8 * words.total() and not unique and not is_continuous(words)


def _share_on(column: Coded, scale: Scale) -> float:
    counts = _sampled_counts(column)
    on = sum(count for text, count in counts.items() if match_label(scale, text))
    gaps = sum(n for text, n in counts.items() if text.casefold() in MISSING_WORDS and not scale.match(text))
    return on / max(sum(counts.values()) - gaps, 1)


def _groups(candidates: dict[str, Vocabulary]) -> list[list[str]]:
    groups: list[tuple[list[str], Vocabulary]] = []
    for name, words in candidates.items():
        near = [group for group in groups if _alike(words, group[1])]
        groups = [group for group in groups if not any(group is other for other in near)]
        groups.append(([*(n for names, _ in near for n in names), name], sum((w for _, w in near), words)))
    return [names for names, _ in groups]


def _alike(one: Vocabulary, other: Vocabulary) -> bool:
    tops = [_top_number(words) for words in (one, other)]
    if tops[0] is not None and tops[1] is not None:
        # A harsh and a lenient rater may share no number at all.
        return max(tops[0], tops[1]) <= max(10, 2 * min(tops[0], tops[1]))
    shared = one.keys() & other.keys()
    return any(sum(words[word] for word in shared) >= 0.5 * words.total() for words in (one, other) if words)


def _top_number(words: Vocabulary) -> float | None:
    """The 80th percentile of a column's absolute values, or None if it holds too few numbers."""
    numbers = sorted((abs(word), count) for word, count in words.items() if isinstance(word, float))
    seen = 0
    for number, count in numbers:
        seen += count
        if seen >= 0.8 * words.total():
            return number
    return None
