"""Decides whether the verdicts that a judge did not give rule it out, or put its good figures in doubt."""

from collections.abc import Mapping

import numpy as np

from judgemeter.analysis.panel.missing import in_prompt, with_dropped_rows
from judgemeter.analysis.panel.panel import ABSENT, NO_VERDICT, NOT_ASKED
from judgemeter.analysis.panel.reference import labelled
from judgemeter.analysis.panel.taught import as_missing, taught_errors
from judgemeter.analysis.report.decision.grounds import Assessment
from judgemeter.analysis.sections.calibration import calibrate
from judgemeter.analysis.sections.section import MOST_MISSING, Inputs, lost_verdicts
from judgemeter.analysis.sections.standing import deciding_figure
from judgemeter.results.criterion import Calibration, CriterionReport
from judgemeter.results.decision import Verdict
from judgemeter.results.wording import counted, listed, number, percent

# The fallbacks that stood in for a judge, each with the verdict on its own accuracy.
StandIns = Mapping[str, Verdict]


def too_many_missing(part: CriterionReport, judge: str, stand_ins: StandIns) -> Assessment | None:
    """Items left to people are not missing, nor are those of a fallback unless it is unfit to use."""
    lost, asked = lost_verdicts(part, judge, [name for name in stand_ins if stand_ins[name] != "do_not_use"])
    if lost <= MOST_MISSING * asked:
        return None
    share = f"{percent(lost / asked)} of its {part._unit.plural} ({lost:,} of {asked:,})"
    reason, step = f"it gave no verdict on {share}", ""
    if 2 * part.raters[judge].outcomes.get("split", 0) > lost:
        reason = f"its votes had no majority on {share}"
        step = "Add a judge or a trial to break the ties, or use a single judge."
    if unfit := [name for name in stand_ins if stand_ins[name] == "do_not_use"]:
        reason += f", and {listed(unfit)}, which stood in, agrees too little with people"
    return Assessment("missing_verdicts", reason, step, -lost / asked)


def doubt(part: CriterionReport, inputs: Inputs, judge: str, stand_ins: StandIns) -> Assessment | None:
    """Good figures are in doubt if the items without a verdict could overturn them."""
    lost, asked = lost_verdicts(part, judge, [name for name in stand_ins if stand_ins[name] == "use"])
    if lost > MOST_MISSING * asked:
        names = listed([name for name in stand_ins if stand_ins[name] == "not_known"])
        reason = f"it gave no verdict on {percent(lost / asked)} of its items, and {names}, which stood in,"
        step = f"Find out why verdicts are missing, or test {names} against people."
        return Assessment("incomplete", f"{reason} is not shown to be good enough", step, -lost / asked)
    return _never_judged(inputs, judge) or _passes_by_gaps(part, inputs, judge, stand_ins)


def errors_in_prompt(part: CriterionReport, inputs: Inputs, judge: str) -> Assessment | None:
    """Good figures are in doubt if they rest on leaving out the errors that became the judge's examples."""
    if not (taught := taught_errors(inputs.panel, judge)):
        return None
    if calibration := (part.calibration or {}).get(judge):
        panel = with_dropped_rows(as_missing(inputs.panel, judge, taught), [judge])
        wrong = calibrate(panel.take(labelled(panel)), judge).kappa_missing_as_wrong
        if wrong is None or _would_pass(calibration, wrong.value or 0, inputs.settings.floor):
            return None
    reason = f"its figures leave out {counted(len(taught), 'hard item')} that its prompt shows as examples"
    return Assessment("errors_in_prompt", f"{reason}, so they flatter it")


def _never_judged(inputs: Inputs, judge: str) -> Assessment | None:
    """A fallback, or a later step of a cascade, is meant to get only some of the items."""
    panel = inputs.panel
    items, codes = labelled(panel) & ~in_prompt(panel, judge), panel.outcomes(judge)
    skipped = (codes == ABSENT) & (not panel.about(judge).partial)
    unseen = int((items & (skipped | (codes == NOT_ASKED))).sum())
    if unseen <= MOST_MISSING * items.sum():
        return None
    total = inputs.dataset.unit_of(panel.criterion).counted(int(items.sum()))
    return Assessment("incomplete", f"it never judged {unseen:,} of the {total} that people labelled")


def _passes_by_gaps(
    part: CriterionReport, inputs: Inputs, judge: str, stand_ins: StandIns
) -> Assessment | None:
    calibration, panel = (part.calibration or {}).get(judge), inputs.agreement_panel
    if calibration is None or calibration.kappa_missing_as_wrong is None:
        return None
    codes = panel.codes[judge]
    covered = [panel.codes[name] >= 0 for name in stand_ins if stand_ins[name] != "do_not_use"]
    handed_on = (codes < 0) & np.logical_or.reduce([codes == NO_VERDICT["human_review"], *covered])
    rest = calibrate(panel.take(labelled(panel) & ~handed_on), judge) if handed_on.any() else calibration
    wrong = rest.kappa_missing_as_wrong
    if wrong is None or wrong.value is None or _would_pass(calibration, wrong.value, inputs.settings.floor):
        return None
    figure = f"kappa {number(wrong.value)} with them counted as wrong"
    reason = f"it passes only by ignoring {counted(rest.missing, 'missing verdict')} ({figure})"
    return Assessment("incomplete", reason)


def _would_pass(calibration: Calibration, kappa: float, floor: float) -> bool:
    """Whether the judge would still reach the bar with this lower kappa."""
    estimate, bar = deciding_figure(calibration, floor)
    return (estimate.value or 0) - ((calibration.kappa.value or 0) - kappa) >= bar
