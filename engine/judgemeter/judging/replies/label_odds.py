"""The probability of each label, from the tokens at the place where a reply gives its verdict."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from judgemeter.judging.replies.tokens import Token
from judgemeter.spec.scale import Scale, label_number

Labels = frozenset[str]
# The probability of each set of labels that the tokens do not tell apart.
Odds = dict[Labels, float]

_GOES_ON = re.compile(rb"[\w\x80-\xff]|[.,]\d|-\w")
# A confidence is withheld if more than this share lies on tokens that may or may not lead to the label,
_MOST_UNRESOLVED = 0.2
# or if no other label is listed, and one that is not listed could have more than this share.
_MOST_UNLISTED = 0.1
# An expected label is withheld if more than this share lies on tokens that begin several labels.
_MOST_UNVALUED = 0.01


def _spellings(scale: Scale) -> list[dict[str, bytes]]:
    """The labels as they are, as JSON escapes them, and with `2.0` as `2`."""
    forms = (
        {label: label for label in scale.labels},
        {label: json.dumps(label)[1:-1] for label in scale.labels},
        {label: label if (n := label_number(label)) is None else f"{n:g}" for label in scale.labels},
    )
    return [{label: text.encode().lower() for label, text in form.items()} for form in forms]


def any_label(scales: Iterable[Scale]) -> re.Pattern[bytes]:
    texts = {text for scale in scales for form in _spellings(scale) for text in form.values()}
    return re.compile(b"|".join(map(re.escape, sorted(texts, key=len, reverse=True))), re.IGNORECASE)


class LabelOdds:
    """Reads one criterion. Only tokens that begin a label count, so a schema's mask makes no difference."""

    def __init__(self, scale: Scale) -> None:
        self._spellings = _spellings(scale)

    def at(self, text: bytes, start: int, label: str, tokens: Sequence[Token]) -> Odds | None:
        """The odds where `label` is written at byte `start` of the reply; None if the tokens lack them."""
        rest = text[start:].lower()
        spelled = next((form for form in self._spellings if rest.startswith(form[label])), None)
        if spelled is None:
            return None
        odds: Odds = defaultdict(float)
        left, reached, place = frozenset(spelled), 1.0, start
        while len(left) > 1:
            token = next((token for token in tokens if token.start <= place < token.end), None)
            if token is None:
                return None
            step = _step(
                token, place - token.start, rest[: place - start], {one: spelled[one] for one in left}, label
            )
            if step is None:
                return None
            left, shares = step
            for labels, share in shares.items():
                odds[labels] += reached * share * (labels != left)
            reached, place = reached * shares[left], token.end
        odds[left] += reached
        return odds


def _step(
    token: Token, skip: int, written: bytes, spelled: Mapping[str, bytes], label: str
) -> tuple[Labels, Odds] | None:
    """The labels that remain after this token, and the shares of all that could have stood in its place.

    The token's first `skip` bytes come before the value. `written` is the part of the label before it.
    """
    listed = token.alternatives
    # llama.cpp joins the tokens of one character, and reports the probabilities of the last one alone.
    if not listed or (_is_inside_character(listed[0][0]) and not _is_inside_character(token.text)):
        return None
    if all(text != token.text for text, _ in listed):
        listed = [*listed, (token.text, token.logprob)]
    lead = token.text[:skip].strip()

    def value(text: bytes) -> bytes:
        if written:
            return written + text.lower()
        return text.lstrip().removeprefix(lead).lstrip().lower() if text.lstrip().startswith(lead) else b""

    whole = {value(text) for text, _ in listed}
    left = _begun(value(token.text), spelled, whole)
    if label not in left:
        left = _begun(value(token.text), spelled, set())
    if label not in left:
        return None
    masses: Odds = defaultdict(float)
    for text, logprob in listed:
        masses[left if text == token.text else _begun(value(text), spelled, whole)] += math.exp(logprob)
    unlisted = min(1 - sum(masses.values()), *(math.exp(logprob) for _, logprob in token.alternatives))
    masses.pop(frozenset(), None)
    unresolved = sum(masses.pop(labels) for labels in list(masses) if labels != left and labels & left)
    total = sum(masses.values())
    if not total or unresolved > _MOST_UNRESOLVED * (total + unresolved):
        return None
    if len(frozenset().union(*masses)) < len(spelled) and (
        unlisted > total * (1 if len(masses) > 1 else _MOST_UNLISTED)
    ):
        return None
    return left, {labels: mass / total for labels, mass in masses.items()}


def _is_inside_character(text: bytes) -> bool:
    return b"\x80" <= text[:1] < b"\xc0"


def _begun(text: bytes, spelled: Mapping[str, bytes], whole: set[bytes]) -> Labels:
    """The labels that a value may be if it starts with `text`. `whole` holds all the alternatives."""
    if not text:
        return frozenset()
    begun = {label for label, own in spelled.items() if own.startswith(text)}
    exact = {label for label in begun if spelled[label] == text}
    # Where "10" is a token of its own, the token "1" is the label 1.
    if exact and all(spelled[label] in whole for label in begun):
        return frozenset(exact)
    ended = [
        label for label, own in spelled.items() if text.startswith(own) and not _GOES_ON.match(text, len(own))
    ]
    return frozenset(begun or sorted(ended, key=len)[-1:])


def expected_label(odds: Odds, values: Mapping[str, float]) -> float | None:
    """The mean of the labels' `values`. "Not applicable" has the value NaN, and is left out."""
    single = {next(iter(labels)): share for labels, share in odds.items() if len(labels) == 1}
    if sum(single.values()) < 1 - _MOST_UNVALUED:
        return None
    ranked = {label: share for label, share in single.items() if not math.isnan(values[label])}
    total = sum(ranked.values())
    return sum(values[label] * share for label, share in ranked.items()) / total if total else None
