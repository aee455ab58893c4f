"""Agreement statistics with intervals: arrays in, numbers out.

Numba and SciPy are loaded by the first call that needs them, never on import.
"""

from ._alpha import krippendorff_alpha
from ._alt_test import AltTest, alt_test
from ._bias import PositionBias, position_bias, within_slope
from ._budgets import LabelPower, kappa_budget, label_budget, label_power
from ._ceiling import JudgeVsHumans, human_ceiling, judge_kappa, judge_vs_humans, kappa_difference
from ._consensus import ConsensusCounts, ShuffleBaseline, consensus_counts, shuffle_baseline
from ._corrected import (
    PredictionPowered,
    RoganGladen,
    post_stratified_rate,
    ppi_mean,
    rogan_gladen,
    stratified_rate,
)
from ._correlation import kendall_tau, pearson, spearman
from ._design import Interval
from ._estimate import Estimate, StatsError
from ._latent import DawidSkene, dawid_skene
from ._means import effective_n, mean, rate, standard_error
from ._pair import PairTable, cohen_kappa
from ._panel import brennan_prediger, conger_kappa, fleiss_kappa, gwet_ac, percent_agreement
from ._proportions import holm, mcnemar, proportion
from ._reliability import Retest, icc, retest, trials_needed
from ._scale import Codes
from ._sequence import confidence_sequence
from ._shift import RegressionToMean, paired_shift, regression_to_mean, sign_flip_test

__all__ = [
    "AltTest",
    "Codes",
    "ConsensusCounts",
    "DawidSkene",
    "Estimate",
    "Interval",
    "JudgeVsHumans",
    "LabelPower",
    "PairTable",
    "PositionBias",
    "PredictionPowered",
    "RegressionToMean",
    "Retest",
    "RoganGladen",
    "ShuffleBaseline",
    "StatsError",
    "alt_test",
    "brennan_prediger",
    "cohen_kappa",
    "confidence_sequence",
    "conger_kappa",
    "consensus_counts",
    "dawid_skene",
    "effective_n",
    "fleiss_kappa",
    "gwet_ac",
    "holm",
    "human_ceiling",
    "icc",
    "judge_kappa",
    "judge_vs_humans",
    "kappa_budget",
    "kappa_difference",
    "kendall_tau",
    "krippendorff_alpha",
    "label_budget",
    "label_power",
    "mcnemar",
    "mean",
    "paired_shift",
    "pearson",
    "percent_agreement",
    "position_bias",
    "post_stratified_rate",
    "ppi_mean",
    "proportion",
    "rate",
    "regression_to_mean",
    "retest",
    "rogan_gladen",
    "shuffle_baseline",
    "sign_flip_test",
    "spearman",
    "standard_error",
    "stratified_rate",
    "trials_needed",
    "within_slope",
]
