"""The options of a run. None of them changes a call's key."""

import math
from dataclasses import dataclass, field

from judgemeter.errors import InputError
from judgemeter.store.shard import Shard


@dataclass(frozen=True)
class Options:
    limit: int | None = None
    max_cost: float | None = None
    shard: Shard = field(default_factory=Shard)
    until_width: float | None = None
    workers: int | None = None
    # A Ray cluster's address. Empty leaves the choice to Ray: a running cluster, or else a new local one.
    ray: str | None = None
    batch: bool = False
    wait: bool = True
    resubmit: bool = False
    keep_going: bool = False
    same_judge: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for flag, number in (("--limit", self.limit), ("--workers", self.workers)):
            if number is not None and number < 1:
                raise InputError(f"{flag} is {number}. Give 1 or more.")
        check_max_cost(self.max_cost)
        if self.until_width is not None and not 0 < self.until_width < 1:
            raise InputError(
                f"--until-width is {self.until_width:g}. Give a share between 0 and 1, like 0.05."
            )
        if self.until_width is not None and (self.shard.count > 1 or self.batch):
            raise InputError("--until-width needs every verdict as it comes. Leave out --shard and --batch.")
        if self.batch and (self.workers or self.ray is not None):
            raise InputError("--batch uses no worker processes. Leave out --workers and --ray.")
        if not self.wait and not self.batch:
            raise InputError("--no-wait is for batches. Add --batch.")


def check_max_cost(dollars: float | None) -> None:
    if dollars is not None and not (math.isfinite(dollars) and dollars >= 0):
        raise InputError(f"--max-cost is {dollars:g}. Give dollars, 0 or more.")
