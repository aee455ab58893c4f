"""What `export` wrote."""

from dataclasses import dataclass

from judgemeter.results.base import Result
from judgemeter.results.notice import Notice


@dataclass(frozen=True, kw_only=True)
class Exported(Result):
    format: int = 1
    file: str
    holds: str  # labels, items or errors
    rows: int
    warnings: list[Notice]
