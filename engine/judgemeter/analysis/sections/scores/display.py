"""The tables and plots of the section on scores."""

from collections.abc import Iterator, Mapping

from judgemeter.analysis.sections.scores.findings import exact, quoted, strongest_first
from judgemeter.analysis.sections.section import FEW, View, shown_name
from judgemeter.blocks.cells import MOST_ROWS, cell, left_out, undefined_note
from judgemeter.blocks.charts import Chart, Curve, Histograms, LegendKey, Point
from judgemeter.blocks.text import Block, Heading, Paragraph, table
from judgemeter.results.criterion import CriterionReport
from judgemeter.results.scores import ScoreCalibration, Threshold
from judgemeter.results.wording import interval, percent


def _detailed(scores: Mapping[str, ScoreCalibration], view: View) -> dict[str, ScoreCalibration]:
    """Of the judges whose scores need a threshold, all up to `FEW`, and otherwise only the best."""
    judges = [judge for judge in strongest_first(scores) if scores[judge]._spread]
    return {judge: scores[judge] for judge in (judges if view.full or len(judges) <= FEW else judges[:1])}


def _thresholds(found: ScoreCalibration) -> dict[str, Threshold]:
    wanted = {f"recall {float(recall):.0%}": cut for recall, cut in (found.for_recall or {}).items()}
    return {"best kappa": found.threshold, **wanted} if found.threshold else {}


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    scores = part.scores or {}
    detailed = _detailed(scores, view)
    if not scores or (view.brief and not detailed):
        return
    shown = {judge: scores[judge] for judge in strongest_first(scores)[: None if view.full else MOST_ROWS]}
    has_auc = any(found.auc.n for found in shown.values())
    note = "AUC compares with the majority; " * has_auc + "correlations compare with people's mean"
    yield Heading("Scores against people", note)
    rows = [
        [
            shown_name(part, judge),
            f"{s.spearman.n:,}",
            cell(s.auc) * has_auc,
            cell(s.spearman),
            cell(s.pearson),
        ]
        for judge, s in shown.items()
    ]
    yield table(["judge", "n", "AUC", "Spearman", "Pearson"], rows)
    yield from left_out(len(scores) - len(shown), "judges")
    yield from undefined_note(e for s in shown.values() for e in (s.auc if has_auc else None, s.spearman))
    if not view.brief:
        for judge, found in detailed.items():
            yield from _threshold_blocks(shown_name(part, judge), found)
        if (
            len(detailed) == 1
            and sum(bool(s._spread and (s.threshold or s.mapped)) for s in scores.values()) > FEW
        ):
            yield Paragraph("--full gives the other judges' thresholds.", "quiet")


def _threshold_blocks(judge: str, found: ScoreCalibration) -> Iterator[Block]:
    if cuts := _thresholds(found):
        yield Paragraph(
            f"Thresholds of {judge}: a score at or above one is {quoted(found.high)}. The figures are out of "
            f"sample, and recall and precision are those of {quoted(found.finds)}."
        )
        rows = [
            [aim, exact(cut.value), cell(cut.kappa), cell(cut.recall, _whole), cell(cut.precision, _whole)]
            for aim, cut in cuts.items()
        ]
        yield table(["for", "at", "kappa", "recall", "precision"], rows)
        if len(cuts) > 1:
            note = "Each row tests its own way of picking a threshold, so close thresholds can differ."
            yield Paragraph(note, "quiet")
    if mapped := found.mapped:
        yield Paragraph(
            f"Cut at {', '.join(map(exact, mapped.thresholds))}, {judge} gives each label about as often as "
            f"people do. Its kappa with one person is then {cell(mapped.kappa)}, out of sample."
        )


def _whole(share: float) -> str:
    return f"{share:.0%}" if 0.005 < share < 0.995 or share in (0, 1) else percent(share).replace(".0%", "%")


def plots(part: CriterionReport, view: View) -> Iterator[Chart]:
    for judge, found in _detailed(part.scores or {}, view).items():
        if not (spread := found._spread) or not spread.counts:
            continue
        best = found.threshold
        cuts = found.mapped.thresholds if found.mapped else (best.value,) if best else ()
        key = f"suggested threshold{'s' * (len(cuts) > 1)}: {', '.join(map(exact, cuts))}"
        yield Histograms(
            f"Scores of {shown_name(part, judge)}, by what people said",
            spread.edges,
            spread.counts,
            axis="the judge's score",
            marks=cuts,
            legend=[LegendKey("orange", key, "dash")] if cuts else [],
            note="Each row is drawn to its own height, and counts items without weights.",
        )
        if spread.curve:
            yield Curve(
                f"Recall against precision for {shown_name(part, judge)}",
                spread.curve,
                [_point(aim, cut, cut is best) for aim, cut in _thresholds(found).items()][::-1],
                x_axis="recall",
                y_axis="precision",
                legend=[
                    LegendKey("orange", "the best threshold"),
                    *[LegendKey("purple", "for a wanted recall")] * bool(found.for_recall),
                ],
                note=f"For {quoted(found.finds)}. The line is every threshold on the labelled items. "
                "The dots are out of sample, so they may lie off it.",
            )


def _point(aim: str, cut: Threshold, best: bool) -> Point:
    figures = f"recall {interval(cut.recall, percent)}, precision {interval(cut.precision, percent)}"
    tip = f"{exact(cut.value)}, for {aim}: {figures}"
    return Point(cut.recall.value or 0, cut.precision, tip, "orange" if best else "purple")
