"""Says in plain words where to put a judge's threshold, and what it will miss."""

from collections.abc import Iterator, Mapping, Sequence

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.reference import labelled, on_another_scale, shares_no_scale
from judgemeter.analysis.sections.scores.figures import is_reversed, needs_thresholds
from judgemeter.analysis.sections.section import FEW, Inputs
from judgemeter.analysis.sections.standing import below_floor
from judgemeter.results.criterion import CriterionReport, Finding
from judgemeter.results.scores import ScoreCalibration, Threshold
from judgemeter.results.wording import bounds, counted, interval, listed, percent
from judgemeter_stats import Estimate


def exact(value: float) -> str:
    """A threshold as it must be typed."""
    return repr(value).removesuffix(".0")


def quoted(labels: Sequence[str] | None) -> str:
    return listed([f'"{label}"' for label in labels or ()], joiner="or")


def headline(found: ScoreCalibration) -> tuple[str, Estimate, float]:
    """The name of the figure that a judge is ranked by, the figure, and its value by chance."""
    return ("Spearman", found.spearman, 0.0) if found.auc.value is None else ("AUC", found.auc, 0.5)


def strongest_first(scores: Mapping[str, ScoreCalibration]) -> list[str]:
    values = {judge: headline(found)[1].value for judge, found in scores.items()}
    return sorted(scores, key=lambda judge: (2 if (value := values[judge]) is None else -value, judge))


def scale_findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    """Where the scales may differ, this comes before the finding on kappa, which it puts in doubt."""
    unlike = [judge for judge in part.scores or () if on_another_scale(inputs.panel, judge)]
    if judges := [judge for judge in unlike if not shares_no_scale(inputs.dataset, inputs.panel, judge)]:
        yield Finding(
            "another_scale",
            "caution",
            f"Many labels of {listed(judges)} are numbers that no person gave. If the scales differ, ignore "
            f'kappa on these labels and read "Scores against people". Pass --score {judges[0]} to read them '
            "as scores.",
        )


def kappa_findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    """Where the scales plainly differ, no finding uses kappa, and this explains the kappa in the tables."""
    if judges := [j for j in part.scores or () if shares_no_scale(inputs.dataset, inputs.panel, j)]:
        yield Finding(
            "another_scale",
            "caution",
            f"The numbers of {listed(judges)} are not on the people's scale, so the tables that compare "
            f"labels say nothing about them. Pass --score {judges[0]} to read them as scores, and "
            "--threshold to cut them. If the scale is the same after all, declare it with --labels.",
        )


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    panel, floor = inputs.panel, inputs.settings.floor
    # A judge is not faulted for missing a floor that the people miss too.
    floor = -1 if below_floor(part, floor) else floor
    scores = {
        judge: found
        for judge, found in (part.scores or {}).items()
        if needs_thresholds(panel, judge) and not panel.about(judge).fallback_for
    }
    backwards = [judge for judge, found in scores.items() if is_reversed(found)]
    if backwards:
        yield _reversed(backwards, scores[backwards[0]])
    shown = list(scores)
    if len(scores) > FEW:
        shown = strongest_first(scores)[:1]
        yield from _ranking(scores)
    for judge in shown:
        yield _advice(panel, judge, scores[judge], floor)
    # A checklist's score needs no threshold, and the part on its entries says whether people labelled any.
    uncut = [j for j in panel.uncut if j in panel.all_judges]
    if uncut and not labelled(panel).any() and panel.criterion not in inputs.dataset.item_scores:
        yield Finding(
            "scores_unchecked",
            "caution",
            f"No person labelled these items, so the scores of {listed(uncut)} cannot be checked and no "
            "threshold can be picked. Name any raters who are people with --human NAME, or label a sample.",
        )


def _figure(found: ScoreCalibration) -> str:
    name, estimate, _ = headline(found)
    return f"{name} {interval(estimate)} on {counted(estimate.n, 'item')}"


def _reversed(judges: Sequence[str], first: ScoreCalibration) -> Finding:
    high = first.mapped.labels[-1:] if first.mapped else first.high
    meaning, remedy = "lower scores from people", "Check the judge's prompt, or reverse its scores."
    if high:
        meaning = quoted(high)
        remedy = f"If that is meant, set high = {quoted(high[-1:])} for the criterion in a spec. "
        remedy += "If not, check the judge's prompt."
    whose = f" for {judges[0]}" * (len(judges) > 1)
    return Finding(
        "score_reversed",
        "caution",
        f"The scores of {listed(judges)} run the wrong way round: higher scores go with {meaning} "
        f"({_figure(first)}{whose}). {remedy}",
    )


def _ranking(scores: Mapping[str, ScoreCalibration]) -> Iterator[Finding]:
    ranked = [judge for judge in strongest_first(scores) if headline(scores[judge])[1].value is not None]
    if len(ranked) > 1:
        best, last = ranked[0], ranked[-1]
        name, lowest, _ = headline(scores[last])
        yield Finding(
            "scores_ranked",
            "note",
            f"Of {len(scores)} judges that give scores, {best} follows people most closely. The lowest is "
            f"{last}, at {name} {interval(lowest)}.",
        )


def _advice(panel: Panel, judge: str, found: ScoreCalibration, floor: float) -> Finding:
    _, estimate, chance = headline(found)
    if estimate.low is None or estimate.high is None:
        message = f"The scores of {judge} cannot be compared with people: {estimate.reason}."
        return Finding("not_calibrated", "caution", message)
    if estimate.low <= chance <= estimate.high:
        return Finding(
            "score_uninformative",
            "caution",
            f"The scores of {judge} are not shown to follow people: {_figure(found)}, where {chance:g} is "
            "chance. Do not rely on a threshold. Label more items, or improve the judge.",
        )
    kappa = None
    if mapped := found.mapped:
        kappa = mapped.kappa
        code, message = (
            "scale_mapped",
            (
                f"{judge} has {_figure(found)}. To turn its scores into the labels {mapped.labels[0]} to "
                f"{mapped.labels[-1]}, set threshold = [{', '.join(map(exact, mapped.thresholds))}]. "
                f"On new items, expect kappa {interval(kappa)} with one person."
            ),
        )
    elif best := found.threshold:
        kappa = best.kappa
        code, message = (
            "best_threshold",
            f"Set the threshold of {judge} to {exact(best.value)}. {_misses(found, best)}",
        )
    else:
        code, message = (
            "score_correlation",
            (
                f"Against people, {judge} has {_figure(found)}, and Pearson {interval(found.pearson)}. "
                "A correlation does not show whether the judge scores higher or lower than people do."
            ),
        )
    if kappa and is_reversed(found):
        message += " Set `high` as well, or this threshold gives the opposite labels."
    if kappa and (now := panel.scale.cuts(judge)):
        message += f" The rest of this report cuts at {listed([*map(exact, now)], 10)}."
    weak = kappa is not None and (kappa.value or 0) < floor
    return Finding(
        code, "caution" if weak else "note", message + f" That kappa is below the floor of {floor:g}." * weak
    )


def _misses(found: ScoreCalibration, best: Threshold) -> str:
    finds, recall = quoted(found.finds), best.recall
    side = "at or above" if found.high == found.finds else "below"
    missed = Estimate(1 - (recall.value or 0), 1 - (recall.high or 0), 1 - (recall.low or 0), recall.n)
    text = (
        f"A score {side} it then means {finds}. On new items, expect it to miss {percent(missed.value or 0)} "
        f"{bounds(missed, percent)} of those that people label {finds}"
    )
    if best.precision.value is not None:
        text += f", and {percent(1 - best.precision.value)} of its {finds} labels to be false alarms"
    text += f" (kappa {interval(best.kappa)}; {_figure(found)})."
    wanted, safest = [*(found.for_recall or {"0": best}).items()][-1]
    if (
        float(wanted) > (recall.value or 0)
        and safest.value != best.value
        and safest.precision.value is not None
    ):
        text += (
            f" To catch about {float(wanted):.0%}, set it to {exact(safest.value)}, where "
            f"{percent(1 - safest.precision.value)} are false alarms."
        )
    return text
