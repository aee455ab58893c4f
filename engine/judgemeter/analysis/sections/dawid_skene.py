"""Infers true labels from the judges' votes alone, with the model of Dawid and Skene (1979)."""

from collections.abc import Iterator

import numpy as np

import judgemeter_stats as stats
from judgemeter.analysis.sections.section import Inputs, View
from judgemeter.blocks.text import Block, Heading, Paragraph, table
from judgemeter.results.criterion import CriterionReport, LatentClasses
from judgemeter.results.wording import percent

_SHARED_ERRORS = (
    "The model assumes that judges err independently. Language models share errors, so it overstates their "
    "accuracy and does not replace human labels."
)


def compute(inputs: Inputs) -> LatentClasses | None:
    if not inputs.settings.dawid_skene:
        return None
    panel = inputs.panel
    judges, labels = [j for j in panel.peers if (panel.codes[j] >= 0).any()], panel.scale.labels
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


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    found = part.dawid_skene
    if found is None:
        return
    yield Heading("Dawid-Skene", "true labels inferred from the votes alone")
    if found.reason:
        yield Paragraph(f"Not fitted: {found.reason}.")
        return
    rows = [["share of items", *map(percent, found.shares.values())]]
    rows += [[f"recall of {judge}", *map(percent, own.values())] for judge, own in found.recall.items()]
    yield table(["", *found.shares], rows)
    yield Paragraph(found.caveat, "quiet")
