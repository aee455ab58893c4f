"""Holds an interval against a gate's bounds."""

from judgemeter.results.gate import Verdict
from judgemeter.results.wording import against
from judgemeter.spec.model import Gate
from judgemeter_stats import Estimate


def decide(estimate: Estimate, gate: Gate) -> tuple[Verdict, str]:
    low, high = estimate.low, estimate.high
    if low is None or high is None:
        lack = "The figure is undefined" if estimate.value is None else "The figure has no interval"
        return "undecided", f"{lack}: {(estimate.reason or 'no items').rstrip('.')}."
    if gate.min is not None and high < gate.min:
        return "fail", f"The whole interval is below {gate.min:g}: it ends at {against(high, gate.min)}."
    if gate.max is not None and low > gate.max:
        return "fail", f"The whole interval is above {gate.max:g}: it starts at {against(low, gate.max)}."
    if gate.min is not None and low < gate.min:
        return "undecided", f"The interval reaches down to {against(low, gate.min)}, below {gate.min:g}."
    if gate.max is not None and high > gate.max:
        return "undecided", f"The interval reaches up to {against(high, gate.max)}, above {gate.max:g}."
    return "pass", "The whole interval clears the bound."
