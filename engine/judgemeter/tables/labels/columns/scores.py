"""Finds the columns of a label file that hold a rater's scores."""

import re

from judgemeter.tables.cells import find_name, name_key
from judgemeter.tables.coded import Coded
from judgemeter.tables.labels.columns import names
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.guess import vocabulary
from judgemeter.tables.labels.odd_cells import is_continuous, is_numeric


def continuous_columns(free: dict[str, Coded]) -> list[str]:
    """The columns of continuous numbers, except those named as a cost, a weight or the like."""
    return [name for name in free if not names.names_metadata(name) and is_continuous(vocabulary(free[name]))]


def numeric_judges(free: dict[str, Coded]) -> list[str]:
    """The columns of three or more different numbers that are named as a judge or as its score."""

    def is_judge(name: str) -> bool:
        named = names.names_rater(name) or name_key(name) == "score"
        return named and not (names.names_person(name) or names.names_metadata(name) or _is_bare(name))

    found = {name: vocabulary(column) for name, column in free.items() if is_judge(name)}
    return [name for name, words in found.items() if len(words) > 2 and is_numeric(words)]


def _is_bare(header: str) -> bool:
    """Numbers under such a header more likely say who wrote or labelled the item."""
    return name_key(header) in ("model", "rater", "reviewer")


def asked_columns(free: dict[str, Coded], context: ReadContext) -> list[str]:
    """The columns that `--score` names, or that a spec's `range` or `--threshold` must be about."""
    if context.all_people and not any(scale.people_score for scale in context.scales.values()):
        return []
    found = {name for name in free for rater in context.scorers if _is_of(name, rater, free)}
    if context.has_range:
        judges = [name for name in free if names.names_rater(name) or find_name(context.judges, name)]
        found.update(name for name in judges if not names.names_metadata(name))
    if context.has_range or (context.cuts_asked and not context.scorers):
        found.update(continuous_columns(free))
    return [name for name in free if name in found and is_numeric(vocabulary(free[name]), 0.5)]


def _is_of(header: str, rater: str, free: dict[str, Coded]) -> bool:
    """Whether the header is the rater's name or, if no header is, that name beside a criterion's."""
    if exact := find_name(free, rater):
        return header == exact
    own = re.escape(name_key(rater))
    return bool(re.search(f"^{own}[_.:/]|[_.:/]{own}$", name_key(header))) and not names.names_measure(header)
