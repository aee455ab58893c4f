"""Derived criteria: a label worked out from a rater's other labels, by an expression in Jinja's sandbox."""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import Any, NamedTuple

from judgemeter.errors import SpecError, did_you_mean, excerpt
from judgemeter.results.notice import Notice
from judgemeter.spec.rubric import Criterion, Label
from judgemeter.spec.scale import Scale, label_text

# How many combinations of labels are tried whenever a spec is loaded, and before calls are paid for.
TRIED_ON_LOAD, TRIED_BEFORE_CALLS = 1_000, 100_000


@dataclass(frozen=True)
class Derivation:
    criterion: str
    expression: str
    scale: Scale
    # For each criterion in the expression: its labels, and the text, number or boolean that each stands for.
    parts: Mapping[str, Mapping[str, Label]] = field(hash=False)

    def label(self, labels: Sequence[str]) -> str:
        """The label that follows from one label for each of `parts`."""
        values = {
            name: own.get(text, text) for (name, own), text in zip(self.parts.items(), labels, strict=True)
        }
        try:
            result = _parsed(self.expression).evaluate(values)
            text = label_text(result)
        except Exception as error:
            raise self._error(values, f"fails ({excerpt(str(error), 100)}). Correct it.") from None
        found = None if result is None else self.scale.match(text)
        if found is None:
            remedy = did_you_mean(text, self.scale.labels) or " Correct the expression, or add the label."
            labels = ", ".join(self.scale.labels)
            raise self._error(
                values, f'gives "{excerpt(text, 40)}", which is not a label ({labels}).{remedy}'
            )
        return found

    def _error(self, values: Mapping[str, Label], what: str) -> SpecError:
        case = ", ".join(f"{name} is {label_text(value)}" for name, value in values.items())
        return SpecError(f"criteria.{self.criterion}.derive: where {case}, the expression {what}")

    def warnings(self) -> Iterator[Notice]:
        """As a fact of a Dataset, a derivation warns of nothing."""
        yield from ()


class _Parsed(NamedTuple):
    evaluate: Callable[[Mapping[str, Label]], Any]
    names: list[str]
    # Each value that is written in a test for equality, with the names that it is compared with.
    compared: list[tuple[Any, list[str]]]


@lru_cache(maxsize=256)
def _parsed(expression: str) -> _Parsed:
    # Most commands never need Jinja, which is slow to import.
    from jinja2 import StrictUndefined, nodes
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    sandbox = ImmutableSandboxedEnvironment(undefined=StrictUndefined)
    evaluate = sandbox.compile_expression(expression, undefined_to_none=False)
    tree, compared = sandbox.parse("{{ " + expression + " }}"), []
    for test in tree.find_all(nodes.Compare):
        operator, other = test.ops[0].op, test.ops[0].expr
        sides = [test.expr, other] if operator in ("eq", "ne") else []
        if operator in ("in", "notin") and isinstance(other, nodes.Tuple | nodes.List):
            sides = [test.expr, *other.items]
        names = [side.name for side in sides if isinstance(side, nodes.Name)]
        written = [side.value for side in sides if isinstance(side, nodes.Const)]
        if names and len(names) + len(written) == len(sides):
            compared += [(value, names) for value in written]
    return _Parsed(evaluate, [*dict.fromkeys(name.name for name in tree.find_all(nodes.Name))], compared)


def derivations_of(criteria: Mapping[str, Criterion]) -> list[Derivation]:
    """The derived ones among `criteria`, each after those that it uses."""
    found = {name: _derivation(name, criteria) for name, one in criteria.items() if one.derive}
    try:
        order = [*TopologicalSorter({name: one.parts for name, one in found.items()}).static_order()]
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise SpecError(
            f"criteria.{cycle[0]}.derive goes in a cycle: {' uses '.join(cycle)}. Break the cycle."
        ) from None
    return [found[name] for name in order if name in found]


def _derivation(name: str, criteria: Mapping[str, Criterion]) -> Derivation:
    from jinja2 import TemplateSyntaxError

    place, expression = f"criteria.{name}.derive", (criteria[name].derive or "").strip()
    try:
        parsed = _parsed(expression)
    except TemplateSyntaxError as error:
        raise SpecError(
            f"{place} is not a Jinja expression: {error.message}. Write it without braces."
        ) from None
    if not parsed.names:
        raise SpecError(f"{place} uses no criterion. Write a criterion's name without quotes.")
    parts: dict[str, dict[str, Label]] = {}
    for part in parsed.names:
        if part not in criteria:
            others = [other for other in criteria if other != name]
            hint = did_you_mean(part, others) or (
                f" The criteria are {', '.join(others) or 'none'}. Put a label in quotes, as in 'pass'."
            )
            raise SpecError(f'{place}: "{part}" is not a criterion.{hint}')
        scale = criteria[part].scale
        if scale.range and not scale.has_threshold:
            raise SpecError(f"{place} needs labels, and {part} has only scores. Give {part} a threshold.")
        parts[part] = dict(zip(scale.labels, criteria[part].labels or scale.labels, strict=True))
    for value, names in parsed.compared:
        known = [label for part in names for label in parts[part].values()]
        if value not in known:
            raise SpecError(
                f"{place} compares {' and '.join(names)} with {value!r}, which can never match. "
                f"Write one of {', '.join(map(repr, dict.fromkeys(known)))}."
            )
    return Derivation(name, expression, criteria[name].scale, parts)


def check_results(derivations: Sequence[Derivation], most: int) -> None:
    """Tries every combination of the labels that are asked for, or `most` of them if there are more."""
    by_name = {one.criterion: one for one in derivations}
    evaluate = {name: cache(one.label) for name, one in by_name.items()}
    asked: dict[str, dict[str, Sequence[str]]] = {}

    def label_of(name: str, given: Mapping[str, str]) -> str:
        return given.get(name) or evaluate[name](tuple(label_of(part, given) for part in by_name[name].parts))

    for name, one in by_name.items():
        asked[name] = {}
        for part, labels in one.parts.items():
            asked[name] |= asked.get(part) or {part: [*labels]}
        for labels_given in _combinations([*asked[name].values()], most):
            label_of(name, dict(zip(asked[name], labels_given, strict=True)))


def _combinations(scales: Sequence[Sequence[str]], most: int) -> Iterable[Sequence[str]]:
    if math.prod(map(len, scales)) <= most:
        return product(*scales)
    draw = random.Random(0)
    ends = [[labels[end] for labels in scales] for end in (0, -1)]
    return [*ends, *zip(*(draw.choices(labels, k=most) for labels in scales), strict=True)]


def score_name(criterion: str) -> str:
    """The criterion under which whole items are scored, from their entries' labels on `criterion`."""
    return f"{criterion}_score"
