"""What was written for people to label."""

from collections.abc import Mapping
from dataclasses import dataclass

from judgemeter.results.base import Result
from judgemeter.results.notice import Notice


@dataclass(frozen=True, kw_only=True)
class Labelling(Result):
    format: int = 1
    # From each person to their page or sheet.
    files: Mapping[str, str]
    items: int
    shown: tuple[str, ...]
    hidden: tuple[str, ...]
    warnings: tuple[Notice, ...]
