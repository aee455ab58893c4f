"""Ways in which a judge leans: toward a slot, toward length, toward its own family."""

from collections.abc import Mapping
from dataclasses import dataclass

from judgemeter.results.base import section
from judgemeter_stats import Estimate


@dataclass(frozen=True)
class Averaged:
    """The verdict over both orders. An item on which the two orders cancel out is a draw."""

    first: int
    second: int
    draws: int
    # The first response's share of wins, a tie counting a half.
    first_win_rate: Estimate
    # With the people's majority: the mean over both orders, and the share right in both.
    agreement: float | None = section()
    agreement_in_both: float | None = section()


@dataclass(frozen=True)
class Position:
    """One judge on the items that it scored in both orders."""

    flip_rate: Estimate
    first_slot_bias: Estimate
    # Items that were asked in both orders and lack a verdict in either.
    missing: int
    # The rest need to know which labels favour which response.
    first_labels: tuple[str, ...] | None = section()
    first_slot_both: int | None = section()
    second_slot_both: int | None = section()
    # Items with a tie in one order and a winner in the other. They are not flips.
    tie_in_one_order: int | None = section()
    p_value: float | None = section()
    averaged: Averaged | None = section()
    # How often a second trial in the same order flips: the part of `flip_rate` that is plain noise.
    rerun_flip_rate: Estimate | None = section()


@dataclass(frozen=True)
class Lean:
    """How much more a judge leans one way than people do. `unit` says what `effect` measures."""

    effect: Estimate
    unit: str
    # For a pair of responses only: how often each picks the longer, and the exact McNemar test of the two.
    picks_longer: float | None = section()
    people_pick_longer: float | None = section()
    p_value: float | None = section()


@dataclass(frozen=True)
class Biases:
    # By the name of the text field.
    length: Mapping[str, Lean] | None = section()
    self_preference: Lean | None = section()
