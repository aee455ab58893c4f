"""Small label tables for tests of the report."""

from judgemeter.analysis.panel.coding import build_panels
from judgemeter.api.report import report
from judgemeter.sources.load import load_sources
from judgemeter.sources.options import SourceOptions


def rows(rater, labels, *, kind=None, fields=None, **columns):
    """One rater's rows for items i0, i1, ... Names that begin with "h" are people; None is no row."""
    kind = kind or ("human" if rater.startswith("h") else "llm")
    return [
        {
            "item_id": f"i{i}",
            "rater": rater,
            "rater_kind": kind,
            "label": label,
            "trial": 1,
            "order": "original",
        }
        | columns
        | {name: values[i] for name, values in (fields or {}).items()}
        for i, label in enumerate(labels)
        if label is not None
    ]


def table(fields=None, **raters):
    return [row for rater, labels in raters.items() for row in rows(rater, labels, fields=fields)]


def columns(patterns):
    """From {(label of a, label of b, ...): how many items} to one list for each rater."""
    items = [pattern for pattern, count in patterns.items() for _ in range(count)]
    return [list(column) for column in zip(*items, strict=True)]


def crossed(counts, labels=("fail", "pass")):
    """Two raters' labels from their confusion table."""
    return columns({(a, b): counts[i][j] for i, a in enumerate(labels) for j, b in enumerate(labels)})


def part(source, **options):
    """The report of the only criterion."""
    (only,) = report(source, **{"resamples": 1000} | options).criteria.values()
    return only


def panel(source, **options):
    (only,) = build_panels(load_sources(source, SourceOptions(**options))).values()
    return only


def findings(criterion):
    return {finding.code: finding.message for finding in criterion.findings}


def warnings(result):
    return {notice.code: notice.message for notice in result.warnings}
