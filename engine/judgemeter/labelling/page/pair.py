"""How a page shows a pair: what its sides are called, and whether they may trade places."""

import re
from dataclasses import dataclass
from itertools import combinations

from judgemeter.results.notice import Notice
from judgemeter.spec.model import Spec
from judgemeter.spec.scale import label_words

_PLACES = [
    {"a", "b"},
    {"0", "1"},
    {"1", "2"},
    {"x", "y"},
    {"one", "two"},
    {"first", "second"},
    {"left", "right"},
]
_CAPTIONS = ("first of the pair", "second of the pair")


def is_under(name: str, field: str) -> bool:
    return f"{name}.".casefold().startswith(f"{field}.".casefold())


@dataclass(frozen=True)
class Pair:
    """`sides` are the two fields from left to right, or none if the page shows no pair."""

    sides: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()
    swaps: bool = False
    notices: tuple[Notice, ...] = ()

    def side(self, name: str) -> int | None:
        return next((at for at, side in enumerate(self.sides) if is_under(name, side)), None)

    def caption(self, name: str) -> str:
        at = self.side(name)
        return name if at is None else self.captions[at] + name[len(self.sides[at]) :]

    def in_rubric(self, outline: str) -> str:
        """The outline of a template, with the captions in its placeholders."""
        return re.sub(r"(?<=\[)[^][]+(?=\])", lambda found: self.caption(found[0]), outline)


def shown_pair(spec: Spec, shown: list[str], outline: str) -> Pair:
    """`outline` is the prompt, with each field's name in brackets."""
    sides = next((tuple(rubric.pair) for rubric in spec.rubrics.values() if rubric.pair), ())
    if not sides or not all(any(is_under(name, side) for name in shown) for side in sides):
        return Pair()
    telling = _differing_words(*sides)
    # A recording such as `audio_a`, or a criterion such as `a_is_safe`, would stay behind in a swap.
    fixed = [name for name in shown if not any(is_under(name, side) for side in sides)]
    fixed += [name for name, criterion in spec.criteria.items() if not criterion.swap]
    sided = [name for name in fixed if telling & {*label_words(name)}]
    sided += [one for one, other in combinations(fixed, 2) if _differing_words(one, other) in _PLACES]
    swaps = not sided and any(criterion.swap for criterion in spec.criteria.values())
    notices: tuple[Notice, ...] = ()
    if sided:
        message = f'Everyone sees each pair in the same order, because "{sided[0]}" is named for one side.'
        notices = (Notice("pair_not_swapped", f"{message} Rename it if it is about both."),)
    labels = [label for criterion in spec.criteria.values() for label in criterion.swapped]
    if telling in _PLACES or telling <= {word for label in labels for word in label_words(label)}:
        return Pair(sides, sides, swaps, notices)
    # The judge never sees names such as `chosen` and `rejected`, which would sway a person.
    places = [re.search(rf"\[{re.escape(side)}[].]", outline, re.IGNORECASE) for side in sides]
    is_reversed = places[0] and places[1] and places[1].start() < places[0].start()
    return Pair(sides[::-1] if is_reversed else sides, _CAPTIONS, swaps, notices)


def _differing_words(one: str, other: str) -> set[str]:
    return {*label_words(one)} ^ {*label_words(other)}
