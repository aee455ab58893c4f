"""What a key, a header or a sheet's title says about the labels under it, given the options and the spec."""

import re

from judgemeter.tables.cells import find_name, name_key
from judgemeter.tables.labels.columns import names
from judgemeter.tables.labels.context import ReadContext

_LABELS = {*names.LABEL_NAMES, "vote", "annotation", "choice", "decision"}
# In a nested file, a key with one of these words more often describes the item than names a rater.
_VAGUE = {"model", "models", "ai", "auto", "machine", "teacher", "reader", "readers", "manual", "truth"}


def names_rater(name: str, context: ReadContext) -> bool:
    plain = " ".join(word for word in names.words_of(name) if word not in _VAGUE)
    return bool(names.names_rater(plain) or find_name(context.people, name))


def names_id(name: str) -> bool:
    return re.fullmatch(r"item|(.*_|u+)id", name_key(name)) is not None


def names_label(name: str) -> bool:
    return any(word.removesuffix("s") in _LABELS for word in names.words_of(name))


def names_criterion(name: str, context: ReadContext) -> bool:
    return bool(names.criterion_words(name) or find_name(context.scales, name))
