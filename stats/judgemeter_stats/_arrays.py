"""Converts lists and NumPy, pandas, Polars or Arrow columns to NumPy arrays.

None of those libraries is imported: their objects are recognised by their methods.
"""

from collections.abc import Hashable, Mapping, Sequence, Set
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._estimate import StatsError

Array: TypeAlias = NDArray[Any]
Column: TypeAlias = Any
"""One value per item: a list, or a NumPy, pandas, Polars or Arrow array."""
Matrix: TypeAlias = Any
"""Items by raters: a list of rows, a 2-D array, a data frame or an Arrow table."""

SMALL_RANGE = 1 << 16
# A NumPy text array cannot hold NaN or pandas.NA, and stores these words in their place.
_MISSING_AS_TEXT = ("nan", "<NA>", b"nan")


def is_missing(value: object) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value
        return True


def as_array(data: Any, name: str, ndim: int = 1) -> Array:
    """`data` as an array of numbers or of objects. Mixed lists are never turned into text."""
    if isinstance(data, str | bytes | Mapping | Set):
        raise StatsError(f"{name} is a {type(data).__name__}. Give a list or an array, one entry per item.")
    array = _convert(data)
    if array.size == 0 and array.ndim < ndim:
        return array.reshape((0,) * ndim)
    if array.ndim != ndim:
        wanted = "one value per item" if ndim == 1 else "one row per item, all rows of one length"
        raise StatsError(f"{name} has {array.ndim} dimension(s). Give {wanted}, with None where missing.")
    return array


def as_matrix(data: Any) -> Array:
    """Items by raters, where one rater may come as a plain column."""
    array = _convert(data)
    return array[:, None] if array.ndim == 1 else array


def _convert(data: Any) -> Array:
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.array(None), data.data.astype(object))
    if hasattr(data, "column_names") and data.num_columns:  # an Arrow table
        return np.column_stack([_convert(column).astype(object) for column in data.columns])
    if hasattr(data, "to_pylist") and hasattr(getattr(data, "type", None), "value_type"):
        data = data.to_pylist()  # Arrow's own conversion loses the nulls of a chunked dictionary
    if hasattr(data, "__array__"):
        return np.asarray(data)
    if not isinstance(data, Sequence):
        data = list(data) if hasattr(data, "__iter__") else data
    return np.array(data, dtype=object)


def as_floats(data: Any, name: str, ndim: int = 1) -> Array:
    """`data` as floats, with NaN where it is missing."""
    array = as_array(data, name, ndim)
    if array.dtype.kind not in "biuf":
        index, distinct = factorize(array, name)
        for value in distinct:
            if isinstance(value, str | bytes) or not hasattr(value, "__float__"):
                raise StatsError(f"{name} holds {value!r}, which is not a number.")
        array = np.array([*distinct, np.nan], dtype=float)[index]
    array = array.astype(float, copy=False)
    if np.isinf(array).any():
        raise StatsError(f"{name} holds an infinite value. Use None or NaN for a missing one.")
    return array


def as_flags(data: Any, name: str, ndim: int = 1) -> Array:
    """`data` as 1.0, 0.0 and NaN."""
    array = as_floats(data, name, ndim)
    wrong = (array != 0) & (array != 1) & ~np.isnan(array)
    if wrong.any():
        raise StatsError(f"{name} holds {array[wrong][0]:g}. Give true or false, with None where missing.")
    return array


def same_length(**columns: Array | None) -> None:
    lengths = {name: len(column) for name, column in columns.items() if column is not None}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise StatsError(f"The lengths differ: {found}. Give one entry per item in each.")


def factorize(array: Array, name: str, declared: Sequence[Any] = ()) -> tuple[Array, list[Any]]:
    """Each entry's position in the list of distinct values (-1 where missing), and that list.

    A `declared` label is never missing. "None" is a common label, so in a text array it is missing only
    where labels are declared without it.
    """
    flat = array.ravel()
    if flat.dtype.kind in "biuf":
        index, distinct = _factorize_numbers(flat)
    else:
        values = flat.tolist()
        try:
            distinct = [value for value in dict.fromkeys(values) if not is_missing(value)]
        except TypeError:
            odd = next(value for value in values if not isinstance(value, Hashable))
            raise StatsError(f"{name} holds {odd!r}. Give single labels, in rows of one length.") from None
        if flat.dtype.kind in "UST":
            gaps = {*_MISSING_AS_TEXT, *(["None"] if declared else [])}.difference(declared)
            distinct = [value for value in distinct if value not in gaps]
        position = _Positions((value, i) for i, value in enumerate(distinct))
        index = np.fromiter(map(position.__getitem__, values), np.intp, len(values))
    return index.reshape(array.shape), distinct


class _Positions(dict[Any, int]):
    def __missing__(self, key: object) -> int:
        return -1


def _factorize_numbers(flat: Array) -> tuple[Array, list[Any]]:
    if flat.dtype.kind == "f":
        values = np.unique(flat)
        values = values[~np.isnan(values)]
        index = np.searchsorted(values, flat)
        index[index == len(values)] = -1
        if values.dtype.itemsize < 8:  # 0.1 in single precision must equal a declared 0.1
            values = values.astype(str).astype(float)
        return index, values.tolist()
    least, most = (int(flat.min()), int(flat.max())) if flat.size else (0, 0)
    if max(most, -least) >= 1 << 61:
        values, index = np.unique(flat, return_inverse=True)
        return index, values.tolist()
    offsets = np.subtract(flat, least, dtype=np.int64) if least else flat.astype(np.int64, copy=False)
    index, keys = renumber(offsets, most - least + 1)
    return index, (keys + least).astype(flat.dtype).tolist()


def renumber(keys: Array, limit: int) -> tuple[Array, Array]:
    """Keys below `limit` renumbered 0, 1, ... in order, and the keys that occur. O(n) for a small limit."""
    if limit > max(SMALL_RANGE, 4 * len(keys)):
        distinct, index = np.unique(keys, return_inverse=True)
        return index, distinct
    occurs = np.bincount(keys, minlength=1) > 0
    distinct = np.flatnonzero(occurs)
    return (keys if occurs.all() else (np.cumsum(occurs) - 1)[keys]), distinct


def distinct_rows(columns: Sequence[Array]) -> tuple[Array, Array]:
    """Number the distinct rows of integer columns (entries from -1), in sorted order.

    Returns each row's number, and for each number the position of one such row.
    """
    index, seen = renumber(*row_keys(columns))
    example = np.empty(len(seen), np.intp)
    example[index] = np.arange(len(index))
    return index, example


def row_keys(columns: Sequence[Array]) -> tuple[Array, int]:
    """One integer for each row that sorts as the row does, and a limit above them all."""
    keys, limit = np.add(columns[0], 1, dtype=np.int64), radix_of(columns[0])
    for column in columns[1:]:
        radix = radix_of(column)
        if limit * radix >= 1 << 62:
            keys, seen = renumber(keys, limit)
            limit = len(seen)
        keys *= radix
        keys += column
        keys += 1
        limit *= radix
    return keys, limit


def radix_of(column: Array) -> int:
    return int(column.max(initial=0)) + 2


def label_counts(codes: Array, size: int) -> Array:
    """How many raters gave each label, as floats: rows of `codes` by labels."""
    cells = codes + 1 + (size + 1) * np.arange(len(codes))[:, None]
    counts = np.bincount(cells.ravel(), minlength=len(codes) * (size + 1))
    return counts.reshape(len(codes), size + 1)[:, 1:].astype(float)


def labels_per_item(codes: Array) -> Array:
    counts: Array = np.einsum("ij->i", (codes >= 0).view(np.int8), dtype=np.int32)
    return counts


def ratio(top: Any, bottom: Any, tiny: Any = 0.0) -> Array:
    """top / bottom, with NaN where bottom is not above `tiny`."""
    quotient: Array = top / np.where(bottom > tiny, bottom, np.nan)
    return quotient
