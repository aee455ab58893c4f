"""Estimates how many labels a spec's gates will need, before anybody labels."""

from judgemeter.results.plan import KappaBudget, LabelBudget
from judgemeter.spec.model import Spec
from judgemeter.spec.scale import label_text
from judgemeter_stats import kappa_budget, label_budget, label_power

_USUAL_RECALL, _USUAL_KAPPA = 0.9, 0.7
_MISSES = range(4)


def label_budgets(spec: Spec, power: float, true_value: float | None) -> list[LabelBudget]:
    """A budget for each gate on recall or precision. If there is no such gate, one for a recall of 0.90."""
    wanted = {
        (gate.metric, None if gate.label is None else label_text(gate.label), gate.min): None
        for gate in spec.gates
        if gate.metric in ("recall", "precision") and gate.min is not None and 0 < gate.min < 1
    }
    budgets = []
    for metric, label, target in wanted or [("recall", None, _USUAL_RECALL)]:
        # Unless told otherwise, the judge is taken to miss half as often as the gate allows.
        truth = round((1 + target) / 2, 6) if true_value is None else true_value
        budgets.append(
            LabelBudget(
                metric=metric,
                label=label,
                target=target,
                wilson=[label_budget(target, misses=misses) for misses in _MISSES],
                clopper_pearson=[label_budget(target, misses=m, method="clopper_pearson") for m in _MISSES],
                true_value=truth,
                power=power,
                for_power=label_power(target, truth, power=power).n_from_which_power_holds
                if truth > target
                else None,
            )
        )
    return budgets


def kappa_labels(spec: Spec, width: float, prevalence: float) -> KappaBudget:
    bounds = [gate.min for gate in spec.gates if gate.metric == "kappa" and gate.min and 0 < gate.min < 1]
    kappa = bounds[0] if bounds else _USUAL_KAPPA
    return KappaBudget(kappa, prevalence, width, kappa_budget(width, kappa=kappa, prevalence=prevalence))
