"""Hashes that show whether a panel has changed."""

from judgemeter.spec.identity.fingerprint import digest, fingerprints
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge


def panel_fingerprints(spec: Spec, name: str) -> dict[str, str]:
    """One hash for each part. A cascade's thresholds hold only for the confidences that they were set on."""
    panel = spec.panels[name]
    judges = [
        ResolvedJudge(spec, one) for one in (panel.judges if panel.min_confidence else sorted(panel.judges))
    ]
    parts: dict[str, object] = {"judges": [[judge.name, fingerprints(spec, judge.name)] for judge in judges]}
    if panel.min_confidence:
        parts["min_confidence"] = [float(threshold) for threshold in panel.min_confidence]
        parts["measure of confidence"] = [
            [judge.settings.confidence, judge.settings.confidence == "trials" and judge.trials]
            for judge in judges
        ]
    if scored := {criterion: scale for criterion, scale in spec.scales.items() if scale.has_threshold}:
        parts["score thresholds"] = {
            criterion: [scale.rising, [scale.cuts(judge.name) for judge in judges]]
            for criterion, scale in scored.items()
        }
    return {key: digest(part) for key, part in parts.items()}
