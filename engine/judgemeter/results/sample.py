"""A frozen sample's design. As JSON, this is the record that lies beside the sample file."""

from collections.abc import Mapping
from dataclasses import dataclass

from judgemeter.results.base import Result, section
from judgemeter.results.notice import Notice


@dataclass(frozen=True)
class SampleStratum:
    population: int
    drawn: int
    weight: float


@dataclass(frozen=True, kw_only=True)
class Sample(Result):
    format: int = 1
    path: str
    items: str
    seed: int
    size: int
    # The items that could be drawn, which the weights sum to. Those left out are not among them.
    population: int
    excluded: int
    # The value for `sampled` under [humans].
    sampled: str
    by: tuple[str, ...]
    # The `source`, `rater` and `criterion` whose labels made the strata.
    by_label: Mapping[str, str] | None
    bins: tuple[float, ...]
    strata: Mapping[str, SampleStratum]
    content_hash: str
    warnings: tuple[Notice, ...]
    # How many of the items were set aside.
    held_out: int | None = section()
    # The field whose values were drawn whole.
    cluster: str | None = section()
