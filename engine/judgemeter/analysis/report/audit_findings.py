"""What do the figures that need no people mean, in plain words?"""

from collections.abc import Iterator
from statistics import median

from judgemeter.results.audit import Consensus
from judgemeter.results.bias import Lean
from judgemeter.results.report import CriterionReport, Finding
from judgemeter.results.wording import counted, figure, interval, listed, number, percent, points, signed
from judgemeter_stats import Estimate

# A lean is named when its interval excludes 0 and it is at least this large, in its own unit.
NOTABLE_LEAN = 0.02


def audit_findings(part: CriterionReport, kinds_assumed: bool) -> Iterator[Finding]:
    """The range of the rate; and without people, what such figures cannot show."""
    consensus = part.consensus
    if consensus is not None and consensus.at_least_rates and consensus.n:
        yield _range(part, consensus)
    if part.calibration or part.ceiling:
        return
    judges = [name for name, rater in part.raters.items() if rater.kind != "human"]
    if (alpha := (part.alpha or {}).get("llm")) is not None:
        yield _agreement(part, alpha)
    elif len(part.raters) == 1 or judges:
        name = max(judges or part.raters, key=lambda rater: part.raters[rater].scored)
        yield Finding("one_rater", "note", _alone(part, name))
    if judges:
        measured = "this measures agreement, not accuracy: judges can agree and all be wrong"
        what = measured if alpha is not None else "this measures at most agreement, not accuracy"
        remedy = "Mark any people with --human NAME, or label" if kinds_assumed else "Label"
        yield Finding(
            "agreement_not_accuracy", "caution", f"With no human labels, {what}. {remedy} a sample."
        )


def _range(part: CriterionReport, consensus: Consensus) -> Finding:
    rates = [rate.value or 0 for rate in consensus.at_least_rates or ()]
    everyone = "both" if len(rates) == 2 else f"all {len(rates)}"
    message = (
        f"Between {percent(rates[-1])} and {percent(rates[0])} of {counted(consensus.n, 'item')} are flagged "
        f"{listed(part.flag, 6, 'or')}: by {everyone} judges, or by at least one."
    )
    swing, own = consensus.swing, consensus.flag_rates or {}
    if swing is not None and swing.difference > 0:
        times = f", {number(swing.ratio, 1)} times as many" if swing.ratio and swing.ratio >= 1.05 else ""
        message += (
            f" Alone, {swing.lowest} flags {percent(own[swing.lowest])} and {swing.highest} "
            f"{percent(own[swing.highest])}{times}."
        )
    return Finding("flag_range", "note", f"{message} The true rate may lie outside this range.")


def _agreement(part: CriterionReport, alpha: Estimate) -> Finding:
    if alpha.value is None:
        return Finding("judges_agreement", "note", f"The judges' agreement is undefined: {alpha.reason}.")
    pairs = [pair for pair in part.pairs or () if pair.kappa.value is not None]
    kappas = sorted(pair.kappa.value or 0 for pair in pairs)
    if len(pairs) == 1:
        (pair,) = pairs
        message = (
            f"{pair.a} and {pair.b} give the same label to {figure(pair.agreement, percent)} of "
            f"{counted(pair.n, 'item')}: kappa {interval(pair.kappa)}."
        )
    else:
        message = (
            f"The judges agree with each other at alpha {interval(alpha)} on {counted(alpha.n, 'item')}."
        )
        if kappas:
            spread = f"{number(kappas[0])} to {number(kappas[-1])}, median {number(median(kappas))}"
            message += f" Their pairwise kappas run from {spread}."
    return Finding("judges_agreement", "note", message)


def _alone(part: CriterionReport, name: str) -> str:
    rater = part.raters[name]
    scored = f"{name} scored {rater.scored:,} of {counted(rater.total, 'item')}"
    if rater.scored and rater.flag_rate is not None:
        return f"{scored} and flagged {interval(rater.flag_rate, percent)}."
    if rater.scored and rater.mean is not None:
        return f"{scored}, with a mean of {interval(rater.mean)}."
    return f"{scored}."


def correction_findings(part: CriterionReport) -> Iterator[Finding]:
    """The narrowest corrected rate, or why there is none."""
    rates = {judge: c.rate for judge, c in (part.corrected or {}).items() if c.rate is not None}
    known = {judge: rate for judge, rate in rates.items() if rate.low is not None}
    if known:
        judge = min(known, key=lambda name: (known[name].high or 0) - (known[name].low or 0))
        rater = part.raters[judge]
        own, items = rater.flag_rate, "items" if rater.scored == rater.total else "the items that it scored"
        yield Finding(
            "corrected_rate",
            "note",
            f"{judge} flags {figure(own.value if own else None, percent)} of {items}. Corrected by people's "
            f"labels, the rate is {interval(known[judge], percent)}.",
        )
    elif rates:
        judge = next(iter(rates))
        note = (part.corrected or {})[judge].note or ""
        sentence = f"The flag rate cannot be corrected: {rates[judge].reason}. {note}"
        yield Finding("not_corrected", "caution", sentence.rstrip())
    elif part.flag and any(
        part.raters[j].scored > 2 * c.kappa.n > 0 for j, c in (part.calibration or {}).items()
    ):
        yield Finding(
            "not_corrected",
            "note",
            "People's labels can correct the flag rate, once you say how they were drawn: give --sampled, or "
            "`sampled` under [humans].",
        )


def behaviour_findings(part: CriterionReport) -> Iterator[Finding]:
    """Biases, instability and fallbacks: one sentence for each kind, naming its worst case."""
    yield from _position(part)
    yield from _leanings(part)
    unstable = {j: s for j, s in (part.stability or {}).items() if (s.trials_needed or 2) > 1 and s.n}
    if unstable := {j: s for j, s in unstable.items() if s.identical != 1}:
        judge = min(unstable, key=lambda name: unstable[name].identical or 0)
        worst = unstable[judge]
        trials = "both trials" if worst.trials == 2 else f"all {worst.trials} trials"
        remedy = (
            f"Average {worst.trials_needed:,} trials" if worst.trials_needed else "No averaging is enough"
        )
        yield Finding(
            "unstable",
            "caution",
            f"{judge} repeats its label in {trials} on {figure(worst.identical, percent)} of items. "
            f"{remedy} for a reliability of {worst.reliability:g}.{_others(len(unstable))}",
        )
    for judge, fallback in (part.fallback or {}).items():
        if fallback.took:
            alike = "No item has both verdicts: set `overlap` to learn whether they grade alike."
            if fallback.kappa is not None:
                alike = f"On the {fallback.overlap:,} that both scored, kappa is {interval(fallback.kappa)}"
                shift = fallback.shift
                if shift is not None and _excludes_zero(shift):
                    size = interval(shift, signed) if part.ordered else f"{interval(shift, points)} points"
                    alike += f" and the fallback's {'scores' if part.ordered else 'flags'} differ by {size}"
                alike += "."
            took = (
                f"{judge} stood in for {fallback.primary} on {fallback.took:,} of {fallback.total:,} items."
            )
            yield Finding("fallback_used", "caution", f"{took} {alike}")


def _position(part: CriterionReport) -> Iterator[Finding]:
    biased = {j: p for j, p in (part.position or {}).items() if _is_notable(p.first_slot_bias)}
    if biased:
        judge = max(biased, key=lambda name: abs(biased[name].first_slot_bias.value or 0))
        flips, bias = biased[judge].flip_rate, biased[judge].first_slot_bias
        yield Finding(
            "position_bias",
            "caution",
            f"{judge} favours the response shown {'first' if (bias.value or 0) > 0 else 'second'}: "
            f"{figure(flips.value, percent)} of its verdicts flip with the order, a lean of "
            f"{interval(bias, points)} points beyond noise.{_others(len(biased))} Use --average orders.",
        )


def _leanings(part: CriterionReport) -> Iterator[Finding]:
    biases = part.biases or {}
    lengths = [(j, name, lean) for j, b in biases.items() for name, lean in (b.length or {}).items()]
    if notable := [entry for entry in lengths if _sways(entry[2])]:
        judge, name, lean = max(notable, key=lambda entry: abs(entry[2].effect.value or 0))
        yield Finding(
            "length_bias",
            "caution",
            f"{judge} is swayed by the length of {name} beyond what people's labels explain: "
            f"{interval(lean.effect, signed)} ({lean.unit}).{_others(len({entry[0] for entry in notable}))}",
        )
    for judge, found in biases.items():
        if (own := found.self_preference) is not None and _sways(own):
            yield Finding(
                "self_preference",
                "caution",
                f"{judge} grades its own family differently from others with the same human label: "
                f"{interval(own.effect, signed)} ({own.unit}).",
            )


def _excludes_zero(estimate: Estimate) -> bool:
    return (estimate.low or 0) > 0 or (estimate.high or 0) < 0


def _is_notable(estimate: Estimate) -> bool:
    return _excludes_zero(estimate) and abs(estimate.value or 0) >= NOTABLE_LEAN


def _sways(lean: Lean) -> bool:
    """Every judge and field is a test, so a lean must reach half as far again as its interval does."""
    value, high = lean.effect.value or 0, lean.effect.high or 0
    return _is_notable(lean.effect) and abs(value) > 1.5 * (high - value)


def _others(count: int) -> str:
    return f" This is the worst of {count} such judges." if count > 1 else ""
