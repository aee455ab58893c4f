"""The calibration record: a small file, made to be committed, that says which judge passed which gates."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from judgemeter.results.base import Result, section
from judgemeter.results.gate import Check
from judgemeter_stats import Estimate

RECORD_FORMAT = 1


@dataclass(frozen=True)
class FlagAccuracy:
    """The share of people's flags that a judge finds, and of their other items that it leaves unflagged."""

    flag: tuple[str, ...]
    sensitivity: Estimate
    specificity: Estimate


@dataclass(frozen=True)
class PinnedJudge:
    model: str | None
    models_served: tuple[str, ...]
    rubric_version: str | None
    # One hash each for the rubric, prompt, parameters and model.
    fingerprints: Mapping[str, str]
    # Against one person, for each criterion that people labelled.
    kappa: Mapping[str, Estimate]
    # The hash of the file of each of the user's functions.
    code: Mapping[str, str] | None = section()
    # For each criterion with a flag, if the labelled items were drawn so that these hold for other items.
    flags: Mapping[str, FlagAccuracy] | None = section()
    # The version of the words added to its prompts; None where all versions are the same for this judge.
    wording: int | None = 1
    # For each criterion whose scores were cut: the `cuts`, and the `labels` from the lowest scores up.
    thresholds: Mapping[str, Mapping[str, Any]] | None = section()
    # For each criterion, the figures of its scores against people that a gate measured, by metric.
    scores: Mapping[str, Mapping[str, Estimate]] | None = section()
    # The expression of each derived criterion.
    derived: Mapping[str, str] | None = section()


@dataclass(frozen=True, kw_only=True)
class Record(Result):
    format: int = RECORD_FORMAT
    name: str | None
    # The day on which the gates passed, in UTC.
    passed: str
    policy: Mapping[str, str | None] | None
    judges: Mapping[str, PinnedJudge]
    # One person against another, by criterion.
    ceiling: Mapping[str, Estimate]
    gates: tuple[Check, ...]
