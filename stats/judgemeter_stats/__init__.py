"""Agreement statistics with intervals that stay valid on small samples and with rare labels.

Two raters: `cohen_kappa`; `PairTable` for every figure of one pair on one set of draws.
Many raters: `krippendorff_alpha`, `fleiss_kappa`, `conger_kappa`, `gwet_ac`, `consensus`, `dawid_skene`.
Against people: `judge_vs_humans`, `judge_kappa`, `human_ceiling`, `kappa_difference`, `alt_test`.
Choosing among judges: `best_judge`, `cascade_thresholds`.
Scores: `auc`, `pearson`, `spearman`, `kendall_tau`.
Rates and means: `proportion`, `rate`, `mean`, `corrected_rate`, `corrected_mean`, `confidence_sequence`.
Which system is better: `rank_means`, `rank_votes`.
Reruns and drift: `retest`, `icc`, `trials_needed`, `paired_shift`, `sign_flip_test`, `holm`.
Biases: `position_bias`, `slope_within`.
Planning: `label_budget`, `label_power`, `kappa_budget`, `items_to_decide`.

`Sampling` and `Resampling` list the keywords that they share, and `Codes` is the fast path for integer
codes. Names load on first use: NumPy with the first function, Numba at the first resampling.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._alpha import krippendorff_alpha as krippendorff_alpha
    from ._alt_test import AltTest as AltTest
    from ._alt_test import alt_test as alt_test
    from ._auc import auc as auc
    from ._bias import PositionBias as PositionBias
    from ._bias import position_bias as position_bias
    from ._bias import slope_within as slope_within
    from ._budgets import LabelPower as LabelPower
    from ._budgets import items_to_decide as items_to_decide
    from ._budgets import kappa_budget as kappa_budget
    from ._budgets import label_budget as label_budget
    from ._budgets import label_power as label_power
    from ._cascade import CascadeThresholds as CascadeThresholds
    from ._cascade import cascade_thresholds as cascade_thresholds
    from ._ceiling import JudgeVsHumans as JudgeVsHumans
    from ._ceiling import human_ceiling as human_ceiling
    from ._ceiling import judge_kappa as judge_kappa
    from ._ceiling import judge_vs_humans as judge_vs_humans
    from ._ceiling import kappa_difference as kappa_difference
    from ._consensus import Consensus as Consensus
    from ._consensus import ShuffleBaseline as ShuffleBaseline
    from ._consensus import VoteCounts as VoteCounts
    from ._consensus import consensus as consensus
    from ._consensus import shuffle_baseline as shuffle_baseline
    from ._corrected import Corrected as Corrected
    from ._corrected import Sampled as Sampled
    from ._corrected import corrected_mean as corrected_mean
    from ._corrected import corrected_rate as corrected_rate
    from ._correlation import kendall_tau as kendall_tau
    from ._correlation import pearson as pearson
    from ._correlation import spearman as spearman
    from ._dawid_skene import DawidSkene as DawidSkene
    from ._dawid_skene import dawid_skene as dawid_skene
    from ._design import Interval as Interval
    from ._design import Resampling as Resampling
    from ._design import Sampling as Sampling
    from ._estimate import Estimate as Estimate
    from ._estimate import StatsError as StatsError
    from ._estimators import PredictionPowered as PredictionPowered
    from ._estimators import RoganGladen as RoganGladen
    from ._estimators import ppi_mean as ppi_mean
    from ._estimators import rogan_gladen as rogan_gladen
    from ._means import effective_n as effective_n
    from ._means import mean as mean
    from ._means import rate as rate
    from ._means import standard_error as standard_error
    from ._pair import PairTable as PairTable
    from ._pair import cohen_kappa as cohen_kappa
    from ._panel import brennan_prediger as brennan_prediger
    from ._panel import conger_kappa as conger_kappa
    from ._panel import fleiss_kappa as fleiss_kappa
    from ._panel import gwet_ac as gwet_ac
    from ._panel import percent_agreement as percent_agreement
    from ._proportions import holm as holm
    from ._proportions import mcnemar as mcnemar
    from ._proportions import proportion as proportion
    from ._ranking import Ranking as Ranking
    from ._retest import MeanSquares as MeanSquares
    from ._retest import Retest as Retest
    from ._retest import icc as icc
    from ._retest import mean_squares as mean_squares
    from ._retest import retest as retest
    from ._retest import trials_needed as trials_needed
    from ._scale import Codes as Codes
    from ._selection import BestJudge as BestJudge
    from ._selection import best_judge as best_judge
    from ._sequence import confidence_sequence as confidence_sequence
    from ._shift import RegressionToMean as RegressionToMean
    from ._shift import paired_shift as paired_shift
    from ._shift import regression_to_mean as regression_to_mean
    from ._shift import sign_flip_test as sign_flip_test
    from ._systems import rank_means as rank_means
    from ._votes import rank_votes as rank_votes

_EXPORTS = {
    "_alpha": "krippendorff_alpha",
    "_alt_test": "AltTest alt_test",
    "_auc": "auc",
    "_bias": "PositionBias position_bias slope_within",
    "_budgets": "LabelPower items_to_decide kappa_budget label_budget label_power",
    "_cascade": "CascadeThresholds cascade_thresholds",
    "_ceiling": "JudgeVsHumans human_ceiling judge_kappa judge_vs_humans kappa_difference",
    "_consensus": "Consensus ShuffleBaseline VoteCounts consensus shuffle_baseline",
    "_corrected": "Corrected Sampled corrected_mean corrected_rate",
    "_correlation": "kendall_tau pearson spearman",
    "_dawid_skene": "DawidSkene dawid_skene",
    "_design": "Interval Resampling Sampling",
    "_estimate": "Estimate StatsError",
    "_estimators": "PredictionPowered RoganGladen ppi_mean rogan_gladen",
    "_means": "effective_n mean rate standard_error",
    "_pair": "PairTable cohen_kappa",
    "_panel": "brennan_prediger conger_kappa fleiss_kappa gwet_ac percent_agreement",
    "_proportions": "holm mcnemar proportion",
    "_ranking": "Ranking",
    "_retest": "MeanSquares Retest icc mean_squares retest trials_needed",
    "_scale": "Codes",
    "_selection": "BestJudge best_judge",
    "_sequence": "confidence_sequence",
    "_shift": "RegressionToMean paired_shift regression_to_mean sign_flip_test",
    "_systems": "rank_means",
    "_votes": "rank_votes",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:  # hidden, so that a type checker still reports a misspelt name
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return __all__
