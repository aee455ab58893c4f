"""The table of metrics that a gate can set a bound on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from judgemeter.analysis.gate import imputation as impute
from judgemeter.analysis.gate.imputation import MetricInput
from judgemeter.analysis.gate.scores import by_class, by_mean, of_scores
from judgemeter.analysis.panel.panel import ABSENT, Panel
from judgemeter.analysis.sections import calibration, position, raters
from judgemeter.analysis.sections.corrected import correct
from judgemeter.analysis.sections.pairs import alpha
from judgemeter.analysis.sections.scores import figures
from judgemeter.analysis.sections.shift import kappa_change, shift, within
from judgemeter.spec.scale import LabelCodes
from judgemeter_stats import Estimate


@dataclass(frozen=True)
class Metric:
    name: str
    measure: Callable[[MetricInput], Estimate]
    # Gives the input again with its missing verdicts replaced by each extreme. A gate must pass on them all.
    imputations: Callable[[MetricInput], Iterable[MetricInput]] = lambda data: [data]
    # What the criterion or the command must provide for the figure to exist at all.
    needs: tuple[str, ...] = ()
    # Tells apart the metrics of one name. The first that the data allow is the default.
    against: str | None = None
    # Whom the figure is about: one judge, the judges together, the people, or two systems.
    about: Literal["judge", "judges", "people", "systems"] = "judge"
    label: Literal["none", "optional", "each"] = "none"
    # What `n` counts, for the advice on how many more are needed.
    unit: str = "items"
    is_share: bool = False
    # True if it is never the default, so that a gate on a judge cannot quietly pass on another figure.
    only_if_named: bool = False


def undefined(reason: str) -> Estimate:
    return Estimate(None, None, None, 0, reason=reason)


def _people_within(data: MetricInput) -> Estimate:
    """The share of people's labels within tolerance of the judge's. Each item weighs 1 in all."""
    data = replace(data, panel=data.panel.ranked)
    panel, scale, people = data.panel, data.panel.scale, data.panel.human_codes
    if people.shape[1] == 1:
        return within(panel, people[:, 0], data.codes)
    gaps = np.abs(scale.scores(people) - scale.scores(data.codes)[:, None])
    near = scale.within_tolerance(gaps).sum(axis=1) / panel.human_count.clip(min=1)
    return raters.clipped(panel.mean(near, (data.codes >= 0) & (panel.human_count > 0), step=1), 0, 1)


def _whole_trials(data: MetricInput) -> LabelCodes:
    """Items x trials, with ABSENT throughout for an item that lacks a verdict in any trial."""
    return np.where((data.trials >= 0).all(axis=1, keepdims=True), data.trials, ABSENT).astype(np.int16)


def _trials_within(data: MetricInput) -> Estimate:
    data = replace(data, panel=data.panel.ranked)
    scale, trials = data.panel.scale, _whole_trials(data)
    if trials.shape[1] < 2:
        return undefined("the judge has one trial")
    return data.panel.rate(scale.within_tolerance(scale.spread(trials)), trials[:, 0] >= 0)


def _first_slot_bias(data: MetricInput) -> Estimate:
    if not position.has_both_orders(data.panel, data.judge):
        return position.flip_rate(data.panel, data.judge)
    return position.position(data.panel, data.judge).first_slot_bias


def _corrected_rate(data: MetricInput) -> Estimate:
    rate = correct(data.panel, data.judge, data.sampled).rate if data.sampled else None
    return rate or undefined(_NOT_SAMPLED)


def corrected_mean(data: MetricInput) -> Estimate:
    if not data.sampled:
        return undefined(_NOT_SAMPLED)
    return correct(data.panel, data.judge, data.sampled).mean or undefined("people give no numbers")


def _no_systems(_: MetricInput) -> Estimate:
    return undefined("one judge's labels do not say which system wrote each item")


def _of_judge(figure: Callable[[Panel, str], Estimate]) -> Callable[[MetricInput], Estimate]:
    return lambda data: figure(data.panel, data.judge)


def _of_change(figure: Callable[..., Estimate]) -> Callable[[MetricInput], Estimate]:
    return lambda data: figure(data.panel, data.old, data.codes)


_NOT_SAMPLED = "nothing says how the labelled items were drawn; set humans.sampled or --sampled"
_LABELLED, _DOUBLES = "labelled items", "items with two people's labels"

METRICS = (
    Metric("kappa", _of_judge(calibration.kappa), impute.by_people, ("people",), "people", unit=_LABELLED),
    Metric(
        "kappa",
        lambda d: d.panel.ranked_table(d.old, d.codes).kappa(d.panel.scale.weights),
        impute.by_baseline,
        ("baseline",),
        against="baseline",
        only_if_named=True,
    ),
    Metric(
        "recall",
        lambda d: calibration.recall(d.panel, d.judge, d.label or ""),
        impute.by_label,
        ("people",),
        label="each",
        unit='items that people label "{label}"',
        is_share=True,
    ),
    Metric(
        "precision",
        lambda d: calibration.precision(d.panel, d.judge, d.label or ""),
        impute.by_label,
        ("people",),
        label="each",
        unit='labelled items that the judge calls "{label}"',
        is_share=True,
    ),
    Metric(
        "ceiling", lambda d: calibration.ceiling(d.panel), needs=("doubles",), about="people", unit=_DOUBLES
    ),
    Metric("ceiling_gap", _of_judge(calibration.ceiling_gap), impute.by_people, ("doubles",), unit=_DOUBLES),
    Metric("flip_rate", _of_judge(position.flip_rate), impute.by_slot, ("orders",), is_share=True),
    Metric("first_slot_bias", _first_slot_bias, impute.by_slot, ("orders",)),
    Metric("scored_share", _of_judge(raters.scored_share), is_share=True),
    Metric(
        "flag_rate", _of_judge(raters.flag_rate), impute.by_flag, ("flag",), label="optional", is_share=True
    ),
    Metric(
        "corrected_rate",
        _corrected_rate,
        impute.by_flag,
        ("flag", "people"),
        label="optional",
        unit=_LABELLED,
    ),
    Metric("mean", _of_judge(raters.mean_score), impute.by_grade, ("numbers",)),
    Metric("corrected_mean", corrected_mean, impute.by_grade, ("numbers", "people"), unit=_LABELLED),
    Metric(
        "alpha",
        lambda d: alpha(d.panel, d.panel.matrix(d.panel.peers)),
        impute.by_judges,
        ("judges",),
        against="judges",
        about="judges",
    ),
    Metric("alpha", lambda d: alpha(d.panel, _whole_trials(d)), impute.by_trials, ("trials",), "trials"),
    Metric(
        "alpha",
        lambda d: alpha(d.panel, d.panel.human_codes),
        needs=("doubles",),
        against="people",
        about="people",
        unit=_DOUBLES,
        only_if_named=True,
    ),
    Metric("within", _of_change(within), impute.by_baseline, ("baseline",), "baseline", is_share=True),
    Metric("within", _people_within, impute.by_people, ("people",), "people", unit=_LABELLED),
    Metric("within", _trials_within, impute.by_trials, ("trials",), "trials", is_share=True),
    Metric("shift", _of_change(shift), impute.by_grade, ("baseline", "score")),
    Metric(
        "kappa_change", _of_change(kappa_change), impute.by_people, ("baseline", "people"), unit=_LABELLED
    ),
    # These need the items of two systems, so `difference.py` measures them.
    Metric("difference", _no_systems, needs=("graded",), against="people", about="systems"),
    Metric(
        "difference", _no_systems, needs=("graded",), against="judges", about="systems", only_if_named=True
    ),
    Metric("auc", of_scores(figures.auc), by_class, ("people", "scores", "classes"), unit=_LABELLED),
    Metric("spearman", of_scores(figures.spearman), by_mean, ("people", "scores"), unit=_LABELLED),
    Metric("pearson", of_scores(figures.pearson), by_mean, ("people", "scores"), unit=_LABELLED),
)
