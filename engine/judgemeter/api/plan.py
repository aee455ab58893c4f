"""`plan`: what a run would take, before any spending."""

import os
from dataclasses import replace
from pathlib import Path

from judgemeter.analysis.gate.budgets import kappa_labels, label_budgets
from judgemeter.errors import InputError
from judgemeter.results.plan import Plan
from judgemeter.results.wording import ENTRIES, ITEMS
from judgemeter.runner.forecast import BATCH_SECONDS, forecast
from judgemeter.runner.limits.tokens import ASSUMED_OUTPUT_TOKENS
from judgemeter.runner.options import Options
from judgemeter.spec.load import SpecLike, load_spec
from judgemeter.tables.formats.records import TableLike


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
        limit: Plan for this many items, from the start.
        batch: Use batch prices.
        latency: The seconds that a call is assumed to take.
        output_tokens: The tokens that a reply is assumed to have.
        power: The chance with which a judge of `true_recall` is to pass a recall gate.
        true_recall: Default: halfway between the gate's bound and 1.
        kappa_width: The whole width of kappa's interval to budget labels for.
        prevalence: The share of failures among the labelled items.
    """
    options = Options(limit=limit, batch=batch)
    shares = {
        "power": power,
        "true-recall": true_recall,
        "kappa-width": kappa_width,
        "prevalence": prevalence,
    }
    for flag, share in shares.items():
        if share is not None and not 0 < share < 1:
            raise InputError(f"--{flag} is {share:g}. Give a number between 0 and 1.")
    if not (0 < latency < BATCH_SECONDS and output_tokens > 0):
        raise InputError("--latency and --output-tokens must be above 0.")
    own = load_spec(spec)
    own.require("plan", "criteria", "judges")
    budgets = label_budgets(own, power, true_recall), kappa_labels(own, kappa_width, prevalence)
    result = forecast(
        own, items, None if out is None else Path(out), options, latency, output_tokens, *budgets
    )
    return replace(result, _unit=ENTRIES if own.items.each else ITEMS)
