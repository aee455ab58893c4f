"""A warning: a code for programs and a sentence for people."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    code: str
    message: str
