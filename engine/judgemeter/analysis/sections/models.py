"""Two models that are given only when asked for, each with its caveat."""

import numpy as np

import judgemeter_stats as stats
from judgemeter.analysis.panel.panel import Panel
from judgemeter.results.agreement import AltTest
from judgemeter.results.audit import LatentClasses

_SHARED_ERRORS = (
    "The model assumes that judges err independently. Language models share errors, so it overstates their "
    "accuracy and does not replace human labels."
)
_TIES_WIN = (
    "Ties count for both sides, so where defects are rarer than epsilon a judge that never flags can pass. "
    "Read this beside recall. The test uses no design weights or clusters."
)


def latent_classes(panel: Panel) -> LatentClasses:
    """Dawid and Skene's model of the judges' votes."""
    judges, labels = [j for j in panel.primaries if (panel.codes[j] >= 0).any()], panel.scale.labels
    if len(judges) < 3:
        return LatentClasses({}, {}, _SHARED_ERRORS, reason="it needs verdicts from three judges or more")
    votes = panel.matrix(judges)
    items = np.flatnonzero((votes >= 0).any(axis=1))
    weights = panel.sampling.weights_of(items)
    fit = stats.dawid_skene(votes[items], labels=panel.stats_labels, sample_weight=weights)
    recalls = (dict(zip(labels, np.diag(table).tolist(), strict=True)) for table in fit.confusion)
    return LatentClasses(
        shares=dict(zip(labels, fit.prevalence, strict=True)),
        recall=dict(zip(judges, recalls, strict=True)),
        caveat=_SHARED_ERRORS + ("" if fit.converged else " This fit did not converge."),
        flag_rate=float(np.dot(fit.prevalence, panel.scale.flagged)) if panel.scale.flag else None,
    )


def alt_tests(panel: Panel, epsilon: float) -> dict[str, AltTest]:
    """Whether each judge could take the place of one of the people."""
    panel = panel.take(panel.human_count > 1)
    if not panel.size:
        reason = "no item has two people's labels"
        return dict.fromkeys(panel.primaries, AltTest(None, None, None, 0, epsilon, _TIES_WIN, reason))
    people, found = panel.matrix(panel.humans), {}
    for judge in panel.primaries:
        test = stats.alt_test(
            people,
            panel.matrix([judge])[:, 0],
            labels=panel.stats_labels,
            score="neg_rmse" if panel.scale.ordered else "accuracy",
            epsilon=epsilon,
        )
        tested = sum(p is not None for p in test.p_values)
        figures = test.passed, test.winning_rate, test.advantage_probability
        found[judge] = AltTest(*figures, tested, epsilon, _TIES_WIN, test.reason)
    return found
