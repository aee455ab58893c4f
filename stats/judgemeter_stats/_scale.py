"""Converts labels to integer codes, and gives the distances between labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from ._arrays import Array, as_array, as_floats, factorize, is_missing, same_length
from ._checks import check_choice, check_count
from ._estimate import StatsError

MAX_LABELS = 1024
_LONGEST_LIKELY_SCALE = 101


@dataclass(frozen=True)
class Codes:
    """Pass as `labels` when the ratings are already integer codes: 0 to size - 1, and -1 for missing.

    Nothing is then looked up or hashed. The codes' order is the scale's order.

    Attributes:
        size: The number of declared labels, used or not.
        values: Each code's number, for distances and tolerances. Default: the code itself.
    """

    size: int
    values: Sequence[float] | Array | None = None


Labels: TypeAlias = Iterable[Any] | Mapping[Any, float] | Codes | None
"""The labels in order, a mapping from label to number, or `Codes`. Words in a list are one step apart."""
Weights: TypeAlias = Literal["none", "linear", "quadratic"] | None
WEIGHTINGS = ("none", "linear", "quadratic")


@dataclass(frozen=True)
class Scale:
    labels: tuple[Any, ...]
    values: Array | None  # None for words whose order was not declared

    @property
    def size(self) -> int:
        return len(self.labels)

    def numbers(self, purpose: str) -> Array:
        if self.values is None:
            raise StatsError(
                f"{purpose} needs the order of the labels ({_listed(self.labels)}), and words are never "
                "ordered by sorting. Pass labels=[...] from lowest to highest."
            )
        return self.values

    def distances(self, weights: Weights) -> Array:
        """Disagreement between each two labels, from 0 to 1."""
        name = weighting(weights)
        if name == "none":
            return 1 - np.eye(self.size)
        values = self.numbers(f'weights="{name}"')
        gaps: Array = np.abs(values[:, None] - values)
        gaps = gaps / (gaps.max(initial=0) or 1)
        return gaps if name == "linear" else gaps**2

    def code(self, label: Any) -> int:
        if label not in self.labels:
            raise StatsError(f"{label!r} is not one of the labels ({_listed(self.labels)}).")
        return self.labels.index(label)


def weighting(weights: Weights) -> str:
    name = "none" if weights is None else weights
    check_choice("weights", name, WEIGHTINGS)
    return name


def encode(labels: Labels, **inputs: tuple[Any, int]) -> tuple[Scale, list[Array]]:
    """The scale, and each input (its data and number of dimensions) as codes with -1 for missing."""
    arrays = {name: as_array(data, name, ndim) for name, (data, ndim) in inputs.items()}
    same_length(**arrays)
    if isinstance(labels, Codes):
        scale = declared_scale(labels)
        return scale, [_checked_codes(array, name, scale.size) for name, array in arrays.items()]
    if labels is None:
        labels = _ordered_categories([data for data, _ in inputs.values()])
    if labels is not None:
        scale = declared_scale(labels)
        return scale, [_on_scale(array, name, scale) for name, array in arrays.items()]
    found = {name: factorize(array, name) for name, array in arrays.items()}
    seen = {value for _, distinct in found.values() for value in distinct if value != ""}
    scale = _inferred_scale(seen, sum(array.size for array in arrays.values()))
    return scale, [_recode(index, distinct, name, scale) for name, (index, distinct) in found.items()]


def scores(labels: Labels, **inputs: tuple[Any, int]) -> list[Array]:
    """Each input as numbers with NaN for missing: through the scale if there is one, else as given."""
    if labels is None:
        arrays = {name: as_floats(data, name, ndim) for name, (data, ndim) in inputs.items()}
        same_length(**arrays)
        return list(arrays.values())
    scale, coded = encode(labels, **inputs)
    values = np.append(scale.numbers("A score"), np.nan)
    return [values[codes] for codes in coded]


def ranked(numbers: Array) -> tuple[Array, Array]:
    """Each number's rank among the distinct ones, and those standardised to keep float32's digits."""
    values = np.unique(numbers)
    spread = numbers.std() if len(values) > 1 else 1
    return np.searchsorted(values, numbers), (values - numbers.mean()) / spread


def declared_scale(labels: Iterable[Any] | Codes) -> Scale:
    if isinstance(labels, Codes):
        names = tuple(range(check_count("Codes.size", labels.size, 1)))
        values = as_floats(names if labels.values is None else labels.values, "Codes.values")
    elif isinstance(labels, Mapping):
        names, values = tuple(labels), as_floats(list(labels.values()), "labels")
    else:
        names = tuple(as_array(labels, "labels").tolist())
        values = _own_values(names)
    if not names or len(names) > MAX_LABELS:
        raise StatsError(f"labels has {len(names)} entries. Declare from 1 to {MAX_LABELS}.")
    if any(map(is_missing, names)) or len(set(names)) < len(names):
        raise StatsError(f"labels ({_listed(names)}) repeats a label or holds a missing one. List each once.")
    if len(values) != len(names) or np.isnan(values).any():
        raise StatsError(f"The scale has {len(names)} labels. Give one number for each.")
    return Scale(names, values)


def _own_values(names: tuple[Any, ...]) -> Array:
    """Numbers, even spelled as text, stand for themselves; words stand for their positions."""
    try:
        values = np.array([float(name) for name in names])
    except (TypeError, ValueError):
        values = np.array([np.nan])
    return values if np.isfinite(values).all() else np.arange(len(names), dtype=float)


def _ordered_categories(inputs: list[Any]) -> list[Any] | None:
    """The order that pandas categoricals declare, if all the inputs declare the same."""
    kinds = [getattr(data, "dtype", None) for data in inputs]
    if all(getattr(kind, "ordered", False) and kind == kinds[0] for kind in kinds):
        return list(getattr(kinds[0], "categories", ()))
    return None


def _inferred_scale(seen: set[Any], entries: int) -> Scale:
    numeric = all(hasattr(value, "__float__") and not isinstance(value, str) for value in seen)
    names = tuple(sorted(seen) if numeric else sorted(seen, key=lambda value: (str(value), repr(value))))
    values = as_floats(names, "The ratings") if numeric else None
    if _looks_continuous(len(names), values, entries):
        raise StatsError(
            f"The ratings take {len(names)} different values ({_listed(names)}), which looks like a "
            "continuous score or free text. Round or bin them, declare labels=[...], or use icc or spearman."
        )
    return Scale(names, values)


def _looks_continuous(size: int, values: Array | None, entries: int) -> bool:
    if size > MAX_LABELS or size > max(_LONGEST_LIKELY_SCALE, entries / 4):
        return True
    if values is None or size <= 12 or (values == values.round()).all():
        return False
    on_a_grid = np.allclose(values * 20, (values * 20).round(), rtol=0, atol=1e-6)
    return size > _LONGEST_LIKELY_SCALE or (not on_a_grid and size > entries / 10)


def _checked_codes(array: Array, name: str, size: int) -> Array:
    if array.dtype.kind not in "iub":
        numbers = np.nan_to_num(as_floats(array, name, array.ndim), nan=-1)
        if (numbers != numbers.round()).any():
            raise StatsError(f"{name} holds fractions, but labels=Codes(...) promises integer codes.")
        array = numbers
    if array.size and (array.min() < -1 or array.max() >= size):
        raise StatsError(f"{name} holds codes from {array.min()} to {array.max()}. Use -1 to {size - 1}.")
    return array if array.dtype.kind == "i" else array.astype(np.intp)


def _on_scale(array: Array, name: str, scale: Scale) -> Array:
    """Integers on a scale of consecutive integers are their own codes, apart from an offset."""
    first = scale.labels[0]
    if array.dtype.kind == "i" and array.size and type(first) is int:
        consecutive = scale.labels == tuple(range(first, first + scale.size))
        if consecutive and first <= int(array.min()) and int(array.max()) < first + scale.size:
            return np.subtract(array, first, dtype=np.int64) if first else array
    return _recode(*factorize(array, name, scale.labels), name, scale)


def _recode(index: Array, distinct: list[Any], name: str, scale: Scale) -> Array:
    position = {"": -1} | {label: code for code, label in enumerate(scale.labels)}
    for i, value in enumerate(distinct):
        if value not in position:
            row = np.argwhere(index == i)[0][0]
            raise StatsError(
                f"{name}[{row}] holds {value!r}, not one of the labels ({_listed(scale.labels)})."
            )
    codes = [position[value] for value in distinct]
    return index if codes == list(range(len(codes))) else np.array([*codes, -1], np.int16)[index]


def _listed(labels: Sequence[Any]) -> str:
    return ", ".join(map(repr, labels[:8])) + (", ..." if len(labels) > 8 else "")
