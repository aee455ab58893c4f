"""Agreement statistics with intervals."""

from ._alpha import krippendorff_alpha
from ._ceiling import JudgeVsHumans, human_ceiling, judge_kappa, judge_vs_humans, kappa_difference
from ._design import Interval
from ._estimate import Estimate, StatsError
from ._means import effective_n, mean, rate, standard_error
from ._pair import PairTable, cohen_kappa
from ._panel import brennan_prediger, conger_kappa, fleiss_kappa, gwet_ac, percent_agreement
from ._proportions import holm, mcnemar, proportion
from ._scale import Codes

__all__ = [
    "Codes",
    "Estimate",
    "Interval",
    "JudgeVsHumans",
    "PairTable",
    "StatsError",
    "brennan_prediger",
    "cohen_kappa",
    "conger_kappa",
    "effective_n",
    "fleiss_kappa",
    "gwet_ac",
    "holm",
    "human_ceiling",
    "judge_kappa",
    "judge_vs_humans",
    "kappa_difference",
    "krippendorff_alpha",
    "mcnemar",
    "mean",
    "percent_agreement",
    "proportion",
    "rate",
    "standard_error",
]
