"""The values that a column holds, and whether they could be labels."""

from collections import Counter

from judgemeter.spec.scale import MAX_LABELS, Scale, label_key
from judgemeter.tables.cells import MISSING_WORDS, decimal_point, find_name
from judgemeter.tables.coded import Coded
from judgemeter.tables.labels.columns import names
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.odd_cells import is_continuous, is_list, is_sheet_error, tidied
from judgemeter.tables.labels.scales import match_label

Vocabulary = Counter[str | float]

YES_OR_NO = frozenset({"yes", "no", "true", "false", "y", "n", 0.0, 1.0})
LONGEST_LABEL = 60


def vocabulary(column: Coded) -> Vocabulary:
    words: Vocabulary = Counter()
    for text, count in _sampled_counts(column).items():
        if text.casefold() not in MISSING_WORDS and not is_sheet_error(text):
            words[label_key(decimal_point(tidied(text[: 2 * LONGEST_LABEL])))] += count
    return words


def label_like(columns: dict[str, Coded], context: ReadContext) -> dict[str, Vocabulary]:
    """The columns that could hold labels, with their words."""
    found = {}
    # `success` is a flag, unless people were asked about it too, as in `human_success`.
    asked = {word for name in columns if names.names_person(name) for word in names.flag_words(name)}
    asked -= {"labeled", "labelled", "annotated", "reviewed", "checked", "verified"}
    for name, column in columns.items():
        words = Counter() if names.names_metadata(name) else vocabulary(column)
        if not words or _is_prose(name, words) or _names_systems(name, words, columns):
            continue
        if names.flag_words(name) - asked and (words.keys() <= YES_OR_NO or not names.names_rater(name)):
            continue
        if context.all_scales:
            # Metadata may hold small numbers by chance, but hardly the scale's words.
            if any(_share_on(column, s) >= (0.5 if s.numeric else 0.2) for s in context.all_scales):
                found[name] = words
        elif _could_be_labels(words):
            found[name] = words
    return found


def class_columns(columns: dict[str, Coded]) -> dict[str, Vocabulary]:
    """The columns such as `category` whose cells could be labels. Only other evidence makes them labels."""
    found = {name: vocabulary(column) for name, column in columns.items() if names.names_class(name)}
    return {name: words for name, words in found.items() if len(words) > 1 and _could_be_labels(words)}


def _is_prose(name: str, words: Vocabulary) -> bool:
    return names.names_reason(name) and sum(n for w, n in words.items() if " " in str(w)) > words.total() / 2


def _names_systems(name: str, words: Vocabulary, columns: dict[str, Coded]) -> bool:
    """Whether a column such as `model_a` says which system wrote the text."""
    if not {"model", "system"}.intersection(names.words_of(name)[:1]):
        return False
    winner = find_name(columns, "winner")
    if winner and not words.keys() & vocabulary(columns[winner]).keys():
        return True
    return sum(n for word, n in words.items() if names.names_model(str(word))) > words.total() / 3


def _sampled_counts(column: Coded) -> dict[str, int]:
    if len(column.values) > 20 * MAX_LABELS:
        column = Coded.from_arrow(column.values.take(column.codes[: 20 * MAX_LABELS]))
    return column.counts()


def _could_be_labels(words: Vocabulary) -> bool:
    common = words.most_common(MAX_LABELS)
    short = sum(n for word, n in common if len(str(word)) <= LONGEST_LABEL and not is_list(str(word)))
    texts = all(isinstance(word, str) for word in words)
    unique = texts and len(words) > 10 and len(words) > 0.8 * words.total()
    return short >= 0.8 * words.total() and not unique and not is_continuous(words)


def _share_on(column: Coded, scale: Scale) -> float:
    counts = _sampled_counts(column)
    on = sum(count for text, count in counts.items() if match_label(scale, text))
    gaps = sum(n for text, n in counts.items() if text.casefold() in MISSING_WORDS and not scale.match(text))
    return on / max(sum(counts.values()) - gaps, 1)


def by_scale(candidates: dict[str, Vocabulary]) -> list[list[str]]:
    """Group the columns that seem to share a scale."""
    groups: list[tuple[list[str], Vocabulary]] = []
    for name, words in candidates.items():
        near = [group for group in groups if alike(words, group[1])]
        groups = [group for group in groups if not any(group is other for other in near)]
        groups.append(([*(n for found, _ in near for n in found), name], sum((w for _, w in near), words)))
    return [found for found, _ in groups]


def alike(one: Vocabulary, other: Vocabulary) -> bool:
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
