"""`plan`: what a run would take, before any spending."""

import os
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from judgemeter.analysis.gate.budgets import kappa_labels, label_budgets
from judgemeter.errors import InputError, SpecError
from judgemeter.results.notice import Notice
from judgemeter.results.plan import Plan
from judgemeter.runner.calls.calls import Calls
from judgemeter.runner.calls.intake import Intake
from judgemeter.runner.calls.preflight import check_judges
from judgemeter.runner.calls.selection import Standing, regular_calls
from judgemeter.runner.forecast import Forecast
from judgemeter.runner.limits.tokens import ASSUMED_OUTPUT_TOKENS
from judgemeter.runner.loop import run_blocking
from judgemeter.runner.options import Options
from judgemeter.runner.send.api_keys import read_keys
from judgemeter.spec.load import SpecLike, load_spec
from judgemeter.store.replies import Replies
from judgemeter.tables.formats.records import TableLike

_BATCH_SECONDS = 24 * 3600.0


def plan(
    spec: SpecLike,
    *,
    items: TableLike | None = None,
    out: str | os.PathLike[str] | None = None,
    limit: int | None = None,
    batch: bool = False,
    latency: float = 2.0,
    output_tokens: int = ASSUMED_OUTPUT_TOKENS,
    power: float = 0.8,
    true_recall: float | None = None,
    kappa_width: float = 0.2,
    prevalence: float = 0.4,
) -> Plan:
    """Calls, tokens, cost, time and label budgets. Every item is checked; no call is made and no key needed.

    Args:
        spec: The path of a spec, or a mapping with a spec's keys.
        items: In place of the spec's file: a path, an Arrow table, a pandas or Polars frame, or dicts.
        out: A run directory; the calls that it holds are left out.
        limit: Plan for the first so many items.
        batch: Use batch prices.
        latency: The seconds that a call is assumed to take.
        output_tokens: The tokens that a reply is assumed to have.
        power: The chance with which a judge of `true_recall` is to pass a recall gate.
        true_recall: Default: halfway between the gate's bound and 1.
        kappa_width: The whole width of kappa's interval to budget labels for.
        prevalence: The share of failures among the labelled items.
    """
    Options(limit=limit)
    shares = {
        "power": power,
        "true-recall": true_recall,
        "kappa-width": kappa_width,
        "prevalence": prevalence,
    }
    for flag, share in shares.items():
        if share is not None and not 0 < share < 1:
            raise InputError(f"--{flag} is {share:g}. Give a number between 0 and 1.")
    if not (0 < latency < _BATCH_SECONDS and output_tokens > 0):
        raise InputError("--latency and --output-tokens must be above 0.")
    own = load_spec(spec)
    intake = Intake(own, items, "plan")
    check_judges(own, batch=batch)
    with closing(Calls(own, None)) as calls:
        run_blocking(partial(intake.read, calls))
        chosen = np.arange(len(calls.ids))[:limit]
        wanted = regular_calls(own, calls, chosen)
        owed = wanted if out is None else Standing(calls, Replies(Path(out))).owed(wanted)
        forecast = Forecast(own, calls, owed, output_tokens, batch=batch)
        first_prompt = forecast.first_prompt()
    judges, providers = forecast.judges.values(), forecast.providers(latency)
    warnings = [*intake.warnings, *forecast.warnings()]
    for lane in providers:
        try:
            read_keys(own, [lane])
        except SpecError as error:
            warnings.append(Notice("key_unset", str(error)))
    costs = [judge.cost for judge in judges]
    seconds = max((provider.seconds for provider in providers.values()), default=0.0)
    return Plan(
        items=len(chosen),
        human_review=calls.sizes[: len(chosen)].count(0),
        calls=len(owed),
        done=len(wanted) - len(owed),
        input_tokens=sum(judge.input_tokens for judge in judges),
        output_tokens=sum(judge.output_tokens for judge in judges),
        cost=None if None in costs else sum(filter(None, costs), 0.0),
        seconds=_BATCH_SECONDS if batch and providers else seconds,
        batch=batch,
        latency=latency,
        judges=forecast.judges,
        providers={} if batch else providers,
        label_budgets=label_budgets(own, power, true_recall),
        kappa_budget=kappa_labels(own, kappa_width, prevalence),
        warnings=warnings,
        first_prompt=first_prompt,
    )
