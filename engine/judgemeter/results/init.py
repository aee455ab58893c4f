"""A starter spec, and what it was made from."""

from dataclasses import dataclass

from judgemeter.results.base import Result


@dataclass(frozen=True, kw_only=True)
class Starter(Result):
    format: int = 1
    spec: str
    items: str
    item_count: int
    # The fields that the prompt shows.
    fields: tuple[str, ...]
    written: tuple[str, ...]
