"""One row for each finished call, in the journal and in Parquet alike."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

KEY = pa.binary(16)
_TEXTS = pa.list_(pa.string())

REPLY_SCHEMA = pa.schema(
    [
        ("key", KEY),
        ("item_id", pa.string()),
        ("judge", pa.string()),
        ("trial", pa.int32()),
        ("swapped", pa.bool_()),
        ("status", pa.string()),  # answered, refused, truncated or failed
        ("detail", pa.string()),
        ("reply", pa.string()),
        ("model_served", pa.string()),
        ("latency", pa.float64()),
        ("attempts", pa.int32()),
        ("time", pa.float64()),
        # What was paid. `charged` is what the budget counted: the cost, or an estimate where that is unknown.
        ("input_tokens", pa.int64()),
        ("output_tokens", pa.int64()),
        ("cache_read_tokens", pa.int64()),
        ("cache_write_tokens", pa.int64()),
        ("reasoning_tokens", pa.int64()),
        ("usage", pa.binary()),
        ("cost", pa.float64()),
        ("charged", pa.float64()),
        # How the reply was read. A new reading or a first price appends a copy with a higher revision.
        ("revision", pa.int32()),
        ("reader", pa.string()),
        ("labels", _TEXTS),
        ("problems", _TEXTS),
        ("rationale", pa.string()),
        ("extras", _TEXTS),
        ("quote_found", pa.bool_()),
    ]
)

# The values of REPLY_SCHEMA in order. A plain tuple, since one is built for every call.
Row = tuple[Any, ...]


def to_batch(rows: Sequence[Row]) -> pa.RecordBatch:
    columns = [
        _column(values, field.type)
        for values, field in zip(zip(*rows, strict=True), REPLY_SCHEMA, strict=True)
    ]
    return pa.RecordBatch.from_arrays(columns, schema=REPLY_SCHEMA)


def _column(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    try:
        return pa.array(values, kind)
    except (UnicodeError, OverflowError, pa.ArrowException):
        # One odd value from a server must not cost the whole batch.
        return pa.array([_storable(value, kind) for value in values], kind)


def _storable(value: Any, kind: pa.DataType) -> Any:
    if isinstance(value, list):
        return [_storable(inner, kind.value_type) for inner in value]
    if isinstance(value, str):
        value = value.encode(errors="backslashreplace").decode()
    try:
        pa.scalar(value, kind)
    except (OverflowError, pa.ArrowException):
        return None
    return value
