"""The record of one call that the pacer has admitted."""

from dataclasses import dataclass


@dataclass(slots=True)
class Ticket:
    number: int
    time: float
    tokens: float
    rejected: bool = False
