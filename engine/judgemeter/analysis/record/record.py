"""Makes a calibration record from a passed gate, and reads one back."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import date
from typing import Any

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.record.flag_rate import flag_accuracy
from judgemeter.analysis.sections import calibration
from judgemeter.errors import InputError
from judgemeter.results.gate import GateResult
from judgemeter.results.record import RECORD_FORMAT, FlagAccuracy, PinnedJudge, Record
from judgemeter.spec.derive import Derivation
from judgemeter.tables.dataset import Dataset
from judgemeter_stats import Estimate


def make_record(dataset: Dataset, panels: Mapping[str, Panel], result: GateResult, day: date) -> Record:
    """The record of a passed gate. It pins only the judges that some gate measured."""
    gated = {check.judge for check in result.gates}
    judges = {
        name: PinnedJudge(
            judge.model,
            judge.models_served,
            judge.rubric_version,
            judge.fingerprints,
            _kappas(panels, name),
            judge.code or None,
            _flags(panels, name, dataset.design.sampled) or None,
            wording=judge.wording,
            thresholds=thresholds_of(dataset, name) or None,
            scores=_score_figures(result, name) or None,
            derived=expressions_of(dataset) or None,
        )
        for name, judge in dataset.judges.items()
        if name in gated and judge.fingerprints
    }
    if not judges:
        raise InputError(
            "--record pins a judge by its fingerprints, and no gate is about a judge of a run. "
            "Give the run directory, and a gate such as kappa."
        )
    judges = {
        name: pinned
        for name, pinned in judges.items()
        if pinned.scores or any(k.n for k in pinned.kappa.values())
    }
    if not judges:
        raise InputError(
            "--record writes a calibration, but no item has both a judge's verdict and a human label. "
            "Name people's labels under [humans], or leave out --record."
        )
    return Record(
        name=result.name,
        passed=day.isoformat(),
        policy=dataset.policy,
        judges=judges,
        ceiling=ceilings(panels),
        gates=result.gates,
    )


def thresholds_of(dataset: Dataset, judge: str) -> dict[str, dict[str, Any]]:
    """How the judge's scores are cut on each criterion, in the form that a record stores."""
    return {
        name: {"cuts": list(scale.cuts(judge)), "labels": list(scale.rising)}
        for name, scale in dataset.scales.items()
        if scale.cuts(judge)
    }


def expressions_of(dataset: Dataset) -> dict[str, str]:
    """The expression of each derived criterion. A baseline's facts come last, and do not count."""
    return {one.criterion: one.expression for one in reversed(dataset.facts_of(Derivation))}


def _score_figures(result: GateResult, judge: str) -> dict[str, dict[str, Estimate]]:
    found: dict[str, dict[str, Estimate]] = {}
    for check in result.gates:
        if check.judge == judge and check.metric in ("auc", "spearman", "pearson") and not check.stratum:
            found.setdefault(check.criterion, {})[check.metric] = check.estimate
    return found


def ceilings(panels: Mapping[str, Panel]) -> dict[str, Estimate]:
    return {name: calibration.ceiling(p) for name, p in panels.items() if calibration.has_ceiling(p)}


def _kappas(panels: Mapping[str, Panel], judge: str) -> dict[str, Estimate]:
    return {
        name: calibration.kappa(panel, judge)
        for name, panel in panels.items()
        if judge in panel.codes and panel.human_count.any()
    }


def _flags(panels: Mapping[str, Panel], judge: str, sampled: str | None) -> dict[str, FlagAccuracy]:
    return {
        name: accuracy
        for name, panel in panels.items()
        if judge in panel.codes and (accuracy := flag_accuracy(panel, judge, sampled))
    }


def _stored_accuracy(stored: Mapping[str, Any]) -> FlagAccuracy:
    shares = _estimates({name: stored[name] for name in ("sensitivity", "specificity")})
    return FlagAccuracy(tuple(stored["flag"]), **shares)


def parse_record(stored: Mapping[str, Any]) -> Record | None:
    """Read a stored record, leaving out its gates. Returns None if it is damaged or of another format."""
    if stored.get("format") != RECORD_FORMAT:
        return None
    try:
        judges = {
            name: PinnedJudge(
                judge["model"],
                tuple(map(str, judge["models_served"])),
                judge["rubric_version"],
                dict(judge["fingerprints"]),
                _estimates(judge["kappa"]),
                dict(judge.get("code", {})),
                {criterion: _stored_accuracy(one) for criterion, one in judge.get("flags", {}).items()},
                wording=judge.get("wording", 1),
                thresholds={name: dict(own) for name, own in judge.get("thresholds", {}).items()},
                scores={name: _estimates(own) for name, own in judge.get("scores", {}).items()},
                derived=dict(judge.get("derived", {})),
            )
            for name, judge in stored["judges"].items()
        }
        return Record(
            name=stored["name"],
            passed=str(stored["passed"]),
            policy=stored["policy"],
            judges=judges,
            ceiling=_estimates(stored["ceiling"]),
            gates=(),
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        return None


def _estimates(stored: Mapping[str, Any]) -> dict[str, Estimate]:
    estimates = {}
    for name, plain in stored.items():
        own = {field.name: plain[field.name] for field in fields(Estimate)}
        own |= {key: float(own[key]) for key in ("value", "low", "high") if own[key] is not None}
        own["n"] = int(own["n"])
        estimates[name] = Estimate(**own)
    return estimates
