"""What `bench` returns: each judge's speed, cost and agreement, measured on a sample."""

from dataclasses import dataclass, field

from judgemeter.results.base import Result, section
from judgemeter.results.choose import Choice
from judgemeter.results.notice import Notice
from judgemeter.results.run import Stop
from judgemeter.results.wording import ITEMS, Unit
from judgemeter_stats import Estimate


@dataclass(frozen=True)
class Throughput:
    """One pass over the sample. Latencies are those of answered attempts, in seconds."""

    concurrency: int
    calls: int
    seconds: float
    calls_per_second: float
    tokens_per_second: float | None
    latency_p50: float | None
    latency_p95: float | None
    latency_p99: float | None
    # The shares of calls that ended without a verdict, and that took more than one attempt.
    error_share: float
    retry_share: float


@dataclass(frozen=True)
class JudgeBench(Throughput):
    """One judge. The throughput figures are those of its fastest pass. A cost of None is unknown."""

    cost_per_1000_items: float | None
    dataset_seconds: float | None
    dataset_cost: float | None
    sweep: list[Throughput]
    # Against people, for each criterion.
    kappa: dict[str, Estimate] | None = section()
    # True where no other judge is both cheaper and closer to the people. That can hold for a coin flip,
    # so use `Bench.advice` to pick a judge.
    frontier: bool | None = section()


@dataclass(frozen=True, kw_only=True)
class Bench(Result):
    format: int = 1
    items: int
    dataset_items: int
    cost: float | None
    judges: dict[str, JudgeBench]
    stops: list[Stop]
    warnings: list[Notice]
    # For each criterion that people labelled, what `choose` says of this sample.
    advice: dict[str, Choice] | None = section()
    # For the page: the spec and the items that were used.
    _source: str | None = field(default=None, repr=False, compare=False)
    _unit: Unit = field(default=ITEMS, repr=False, compare=False)
