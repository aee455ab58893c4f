"""The stored row of a finished call, which is the same in journals and in Parquet files."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Annotated, Any, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

KEY, RAW_KEY = pa.binary(16), np.dtype("V16")
_Text = Annotated[str | None, pa.string()]
_Texts = Annotated[list[str | None] | None, pa.list_(pa.string())]
_Tokens = Annotated[int | None, pa.int64()]
_Float = Annotated[float | None, pa.float64()]
_Floats = Annotated[list[float | None] | None, pa.list_(pa.float64())]


@dataclass(slots=True)
class ReplyRow:
    """Each field is a column. To add one, add a field with a default; older files read it as null."""

    key: Annotated[bytes, KEY]
    item_id: _Text
    judge: _Text
    trial: Annotated[int, pa.int32()]
    swapped: Annotated[bool, pa.bool_()]
    status: _Text = "failed"  # answered, refused, truncated or failed
    detail: _Text = None
    reply: _Text = None
    model_served: _Text = None
    latency: _Float = None
    attempts: Annotated[int, pa.int32()] = 0
    time: _Float = None
    input_tokens: _Tokens = None
    output_tokens: _Tokens = None
    cache_read_tokens: _Tokens = None
    cache_write_tokens: _Tokens = None
    reasoning_tokens: _Tokens = None
    usage: Annotated[bytes | None, pa.binary()] = None  # the provider's own usage object, as JSON
    cost: _Float = None
    charged: _Float = 0.0  # what the budget counted: the cost, or an estimate if the cost is unknown
    # Parsing a reply again, or pricing it late, appends a copy of its row with a higher revision.
    revision: Annotated[int, pa.int32()] = 0
    reader: _Text = None  # the fingerprint of the parser that filled the fields below
    labels: _Texts = None
    problems: _Texts = None
    rationale: _Text = None
    extras: _Texts = None
    quote_found: Annotated[bool | None, pa.bool_()] = None
    origin: _Text = None  # the address that was called, or the hash of the function's file
    scores: _Floats = None
    confidences: _Floats = None  # stated or from tokens; `verdicts.Confidences` adds those from trials
    logprobs: Annotated[bytes | None, pa.binary()] = None  # the tokens at each label, as JSON


REPLY_SCHEMA = pa.schema([(column.name, get_args(column.type)[1]) for column in fields(ReplyRow)])
_VALUES, _STRUCT = attrgetter(*REPLY_SCHEMA.names), pa.struct(list(REPLY_SCHEMA))
_UNSTORABLE = (UnicodeError, OverflowError, pa.ArrowException)


def to_batch(rows: Sequence[ReplyRow]) -> pa.RecordBatch:
    values = list(map(_VALUES, rows))
    try:
        return pa.RecordBatch.from_struct_array(pa.array(values, _STRUCT))
    except _UNSTORABLE:
        columns = map(_column, zip(*values, strict=True), REPLY_SCHEMA.types)
        return pa.RecordBatch.from_arrays(list(columns), schema=REPLY_SCHEMA)


def raw_keys(keys: pa.Array | pa.ChunkedArray) -> NDArray[np.void]:
    """Call keys as a NumPy array, without a copy if they are in one piece."""
    if not len(keys):
        return np.empty(0, RAW_KEY)
    if isinstance(keys, pa.ChunkedArray):
        keys = keys.chunk(0) if keys.num_chunks == 1 else keys.combine_chunks()
    return np.frombuffer(keys.buffers()[1], RAW_KEY, len(keys), keys.offset * RAW_KEY.itemsize)


def arrow_keys(raw: NDArray[np.void]) -> pa.Array:
    return pa.Array.from_buffers(KEY, len(raw), [None, pa.py_buffer(raw)])


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Selects the columns of `schema` by name. A column that `table` lacks is null."""
    present = set(table.column_names)
    columns = [table[c.name] if c.name in present else pa.nulls(len(table), c.type) for c in schema]
    return pa.Table.from_arrays(columns, schema=schema)


def widened(schema: pa.Schema, other: pa.Schema) -> pa.Schema:
    """`schema`, followed by the columns that only `other` has."""
    known = set(schema.names)
    return pa.schema([*schema, *((c.name, c.type) for c in other if c.name not in known)])


def _column(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    try:
        return pa.array(values, kind)
    except _UNSTORABLE:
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
