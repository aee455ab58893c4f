"""Keeps findings and cards, which rest on the verdicts given, from contradicting a judge's decision."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

from judgemeter.analysis.report.decision.grounds import Assessment
from judgemeter.results.criterion import CriterionReport, Finding
from judgemeter.results.wording import listed

_GAPS = ("missing_verdicts", "incomplete")


def with_gaps(assessments: Mapping[str, Assessment]) -> list[str]:
    """The judges that missing verdicts keep from being used, the worst first."""
    judges = [judge for judge, own in assessments.items() if own.code in _GAPS]
    return sorted(judges, key=lambda judge: assessments[judge].figure)


def in_line_with(part: CriterionReport, assessments: Mapping[str, Assessment]) -> CriterionReport:
    cards = dict(part.cards or {})
    for judge, own in assessments.items():
        if judge in cards and own.code in (*_GAPS, "chance"):
            cards[judge] = replace(cards[judge], reading=f"Do not rely on this score: {own.reason}.")
    part = replace(part, cards=cards or None)
    if not (judges := with_gaps(assessments)):
        return part
    worst, *others = judges
    message = f"Do not rely on the figures of {worst}: {assessments[worst].reason}."
    if others:
        message += f" Missing verdicts also put those of {listed(others)} in doubt."
    praise = tuple(f"{judge} agrees " for judge in judges)
    findings = [
        replace(one, message=f"On the items that it answered, {one.message}")
        if one.code in ("at_ceiling", "above_floor") and one.message.startswith(praise)
        else one
        for one in part.findings or ()
    ]
    stops = sum(1 for _ in takewhile(lambda finding: finding.level == "stop", findings))
    findings.insert(stops, Finding("verdicts_missing", "caution", message))
    return replace(part, findings=tuple(findings))
