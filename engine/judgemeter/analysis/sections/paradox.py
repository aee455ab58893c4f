"""Detects the kappa paradox: high raw agreement with a low kappa (Feinstein and Cicchetti 1990)."""

from collections.abc import Iterator

from judgemeter.analysis.sections.section import Inputs
from judgemeter.results.criterion import CriterionReport, Finding
from judgemeter.results.wording import against, percent

# Raw agreement, and the commonest label's share, from which a low kappa is the paradox.
LOPSIDED = 0.8


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    floor = inputs.settings.floor
    cases = [(f"{j} and the people", c.agreement, c.kappa) for j, c in (part.calibration or {}).items()]
    if part.ceiling is not None:
        cases.insert(0, ("People", part.human_agreement, part.ceiling))
    raters = [rater for rater in part.raters.values() if (rater.kind == "human") == bool(cases)]
    if not cases:
        cases = [(f"{pair.a} and {pair.b}", pair.agreement, pair.kappa) for pair in part.pairs or ()]
    counts = {label: sum(rater.counts.get(label, 0) for rater in raters) for label in part.labels}
    if not counts:
        return
    if not counts:
        return
    common = max(counts, key=lambda label: counts[label])
    share = counts[common] / max(sum(counts.values()), 1)
    for who, agreement, kappa in cases if share >= LOPSIDED else ():
        if (
            agreement is not None
            and agreement >= LOPSIDED
            and kappa.value is not None
            and kappa.value < floor
        ):
            yield Finding(
                "kappa_paradox",
                "caution",
                f"{who} agree on {percent(agreement)} of items, yet kappa is {against(kappa.value, floor)}. "
                f'This is the kappa paradox: {percent(share)} of labels are "{common}", so chance alone '
                "gives high agreement. Enrich the sample with the rarer labels (`judgemeter sample`).",
            )
            return
