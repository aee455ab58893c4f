"""The choices that shape a report."""

from dataclasses import dataclass, field
from typing import get_args

from judgemeter.analysis.panel.averaging import Average
from judgemeter.analysis.panel.sampling import Resampling
from judgemeter.errors import InputError
from judgemeter_stats import Interval

DEFAULT_FLOOR = 0.6
MOST_RESAMPLES = 1_000_000
# Pairs grow with the square of the raters, and each has its own resampling. `full` lifts both limits.
MOST_COMPUTED_PAIRS = 2500
MOST_COMPUTED_STRATA = 200


@dataclass(frozen=True)
class Settings:
    """Each field is described under `judgemeter.report`."""

    raters: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    common: bool = False
    average: Average | None = None
    floor: float = DEFAULT_FLOOR
    reliability: float = 0.9
    examples: int = 10
    dawid_skene: bool = False
    alt_test: float | None = None
    full: bool = False
    brief: bool = False
    # The report is only to be drawn, so its strata need no figure that a terminal or a page leaves out.
    only_drawn: bool = False
    resampling: Resampling = field(default_factory=Resampling)

    def __post_init__(self) -> None:
        draws = self.resampling
        rules = [
            ("average", self.average, self.average in (None, *get_args(Average)), "trials, orders or both"),
            ("floor", self.floor, 0 <= self.floor <= 1, "a kappa from 0 to 1"),
            ("reliability", self.reliability, 0 < self.reliability < 1, "a number between 0 and 1"),
            ("examples", self.examples, self.examples >= 0, "0 or more"),
            ("epsilon", self.alt_test, 0 <= (self.alt_test or 0) < 1, "a number from 0 to below 1"),
            ("seed", draws.seed, 0 <= draws.seed < 2**63, "a whole number, 0 or more"),
            ("resamples", draws.resamples, 100 <= draws.resamples <= MOST_RESAMPLES, "100 to 1000000"),
            ("interval", draws.interval, draws.interval in get_args(Interval), ", ".join(get_args(Interval))),
        ]
        for name, value, holds, remedy in rules:
            if not holds:
                raise InputError(f"--{name} cannot be {value}. Give {remedy}.")
