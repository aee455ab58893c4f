"""What a report says to do about one judge."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Verdict = Literal["use", "do_not_use", "not_known"]


@dataclass(frozen=True)
class Decision:
    """Whether to use a judge, over all criteria. Its worst criterion decides. `code` is stable."""

    verdict: Verdict
    code: str
    reason: str
    next_step: str
    # The criterion that `code` and `reason` are about, and the verdict on each criterion.
    criterion: str
    by_criterion: Mapping[str, Verdict]
