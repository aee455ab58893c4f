"""The table of report sections, in reading order. The JSON, the terminal and the page all follow it.

A section that has `compute` is stored in the field of `CriterionReport` that its key names. `cards` and
`strata` are made from the other sections' figures, so `build.py` fills them in afterwards.
"""

from judgemeter.analysis.report import card
from judgemeter.analysis.sections import (
    alt_test,
    biases,
    calibration,
    combined,
    confidence,
    confusion,
    consensus,
    corrected,
    coverage,
    dawid_skene,
    disagreements,
    fallback,
    notes,
    pairs,
    paradox,
    position,
    raters,
    stability,
    standing,
    strata,
)
from judgemeter.analysis.sections.scores import display, figures, findings
from judgemeter.analysis.sections.section import Section

SECTIONS: dict[str, Section] = {
    "another_scale": Section(findings=findings.scale_findings, rank=5),
    "standing": Section(findings=standing.findings, rank=10),
    "cards": Section(blocks=card.blocks, brief=True),
    "raters": Section(raters.compute, raters.blocks, plots=raters.plots, core=True, brief=True),
    "ceiling": Section(calibration.compute_ceiling, core=True),
    "human_agreement": Section(calibration.compute_human_agreement, core=True),
    "calibration": Section(
        calibration.compute, calibration.blocks, plots=calibration.plots, core=True, brief=True
    ),
    "scores": Section(
        figures.compute, display.blocks, findings.findings, display.plots, rank=15, core=True, brief=True
    ),
    "scale_apart": Section(findings=findings.kappa_findings, rank=16),
    "people": Section(findings=standing.findings_after_scores, rank=17),
    "alpha": Section(pairs.compute_alpha, core=True),
    "pairs": Section(
        pairs.compute, pairs.blocks, pairs.findings, pairs.plots, rank=40, core=True, brief=True
    ),
    "paradox": Section(findings=paradox.findings, rank=60),
    "confusion": Section(blocks=confusion.blocks, plots=confusion.plots),
    "consensus": Section(
        consensus.compute, consensus.blocks, consensus.findings, consensus.plots, rank=30, core=True
    ),
    "confidence": Section(confidence.compute, confidence.blocks),
    "coverage": Section(coverage.compute, coverage.blocks, plots=coverage.plots),
    "corrected": Section(corrected.compute, corrected.blocks, corrected.findings, rank=50, core=True),
    "combined": Section(combined.compute, combined.blocks, combined.findings, rank=55),
    "stability": Section(
        stability.compute,
        stability.blocks,
        stability.findings,
        stability.plots,
        rank=85,
        core=True,
        examples=True,
    ),
    "position": Section(
        position.compute, position.blocks, position.findings, position.plots, rank=70, core=True
    ),
    "biases": Section(biases.compute, biases.blocks, biases.findings, rank=80),
    "fallback": Section(fallback.compute, fallback.blocks, fallback.findings, rank=90, core=True),
    "dawid_skene": Section(dawid_skene.compute, dawid_skene.blocks),
    "alt_test": Section(alt_test.compute, alt_test.blocks),
    "strata": Section(blocks=strata.blocks, findings=strata.findings, plots=strata.plots, rank=20),
    "disagreements": Section(disagreements.compute, disagreements.blocks, examples=True),
    "notes": Section(notes.compute, notes.blocks, examples=True),
}
