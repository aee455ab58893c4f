"""Does a judge give the same label when it is asked again?"""

import numpy as np

from judgemeter.analysis.panel.panel import ABSENT, ORIGINAL, Panel
from judgemeter.analysis.sections.disagreements import discord
from judgemeter.analysis.sections.examples import trial_name, widest
from judgemeter.analysis.sections.pairs import alpha
from judgemeter.results.audit import Stability
from judgemeter_stats import icc, retest, trials_needed


def stabilities(panel: Panel, reliability: float = 0.9, examples: int = 0) -> dict[str, Stability]:
    """For each judge that was asked some item twice in the original order."""
    repeated = [j for j in panel.judges if ((panel.calls[j][:, ORIGINAL] != ABSENT).sum(axis=0) > 1).any()]
    return {judge: stability(panel, judge, reliability, examples) for judge in repeated}


def stability(panel: Panel, judge: str, reliability: float = 0.9, examples: int = 0) -> Stability:
    """Spread grows with the number of trials, so all but alpha use the items scored in every one."""
    scale = panel.scale
    trials = {
        t: codes for t, codes in enumerate(panel.calls[judge][:, ORIGINAL], 1) if (codes != ABSENT).any()
    }
    votes = np.stack(list(trials.values()), axis=1)
    items = np.asarray((votes >= 0).all(axis=1))
    spread = retest(
        panel.scale.scores(votes[items]), tolerance=scale.tolerance or 0, **panel.sampling.keywords(items)
    )
    agreement = alpha(panel, votes)
    correlation = icc(votes[items], form="icc1", **panel.options(items)) if scale.ordered else None
    said = {trial_name(judge, trial): codes for trial, codes in trials.items()}
    return Stability(
        trials=len(trials),
        n=int(items.sum()),
        identical=spread.identical.value,
        mean_spread=spread.mean_spread.value if scale.ordered else None,
        max_spread=spread.max_spread if scale.ordered else None,
        alpha=agreement,
        reliability=reliability,
        trials_needed=trials_needed((correlation or agreement).value, reliability),
        least_stable=widest(panel, discord(panel, votes), said, examples) if examples else (),
        within=None if scale.tolerance is None else spread.within,
        icc=correlation,
    )
