"""What a calibration record adds to a report on items that people have not labelled."""

from dataclasses import replace

from judgemeter.analysis.record.flag_rate import corrected_by_record
from judgemeter.analysis.record.pinning import current_record
from judgemeter.results.criterion import Corrected, CriterionReport, Finding
from judgemeter.results.record import Record
from judgemeter.results.wording import listed
from judgemeter.tables.dataset import Dataset


def standing_records(dataset: Dataset, criterion: str, part: CriterionReport) -> dict[str, Record]:
    """The record of each judge that is pinned on this criterion and not measured against people here."""
    measured = {judge for judge, calibration in (part.calibration or {}).items() if calibration.kappa.n}
    return {
        judge: record
        for judge in part.raters
        if judge not in measured
        and (record := current_record(dataset, judge))
        and criterion in record.judges[judge].kappa
    }


def with_record_rates(part: CriterionReport, criterion: str, records: dict[str, Record]) -> CriterionReport:
    corrected = dict(part.corrected or {})
    for judge, record in records.items():
        accuracy, flagged = (record.judges[judge].flags or {}).get(criterion), part.raters[judge].flag_rate
        if not (flagged and accuracy and set(accuracy.flag) == set(part.flag)):
            continue
        source = f"the error rates in the calibration of {record.passed}"
        if rate := corrected_by_record(flagged, accuracy):
            note = f"This uses {source}, and assumes that the judge errs as it did then."
            corrected[judge] = Corrected("rogan_gladen", rate, note=note)
        else:
            reason = f"{source} are too uncertain, or do not fit this flag rate"
            corrected[judge] = Corrected(
                None, replace(flagged, value=None, low=None, high=None, reason=reason)
            )
    return replace(part, corrected=corrected or None)


def pinned_finding(finding: Finding, judges: tuple[str, ...], records: dict[str, Record]) -> Finding:
    """Replaces the caution that nothing was checked against people, where a record did check a judge."""
    if finding.code != "agreement_not_accuracy" or not records:
        return finding
    day = next(iter(records.values())).passed
    said = (
        f"People labelled none of these items. The calibration of {day} still holds for {listed([*records])}."
    )
    if others := [judge for judge in judges if judge not in records]:
        return Finding(finding.code, "caution", f"{said} It does not cover {listed(others)}.")
    return Finding("pinned", "note", said)
