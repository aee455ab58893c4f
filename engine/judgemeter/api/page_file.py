"""The file that `html=` names."""

import os
from dataclasses import replace
from pathlib import Path

from judgemeter.errors import InputError
from judgemeter.results.agreement import Disagreements, Disputes
from judgemeter.results.report import CriterionReport, Report
from judgemeter.tables.formats.write import writing

PagePath = str | os.PathLike[str]

# A page's table can be filtered, so it lists this many items for each kind of dispute.
PAGE_EXAMPLES = 200


def check_page_path(html: PagePath | None) -> None:
    """Refuses a bad place before any work. The suffix keeps `--html labels.csv` from overwriting labels."""
    if html is None:
        return
    path = Path(html)
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"--html {path}: give the name of a file that ends in .html, such as report.html.")
    folder = next((parent for parent in path.absolute().parents if os.path.lexists(parent)), path)
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"--html {path}: nothing can be written in {folder}. Choose another place.")


def write_page(html: PagePath, text: str) -> None:
    with writing(Path(html)) as stream:
        stream.write(text.encode())


def write_report_page(html: PagePath, report: Report, *, brief: bool, full: bool) -> None:
    from judgemeter.render.html.document import document
    from judgemeter.render.html.report import report_page

    write_page(html, document(report_page(report, brief=brief, full=full)))


def with_fewer_examples(report: Report, limit: int) -> Report:
    """The report that `examples=limit` gives, from one that was made with more for its page."""

    def cut(disputes: Disputes) -> Disputes:
        return replace(disputes, examples=disputes.examples[:limit])

    def lean(part: CriterionReport) -> CriterionReport:
        if found := part.disagreements:
            judges = {judge: cut(own) for judge, own in (found.judges or {}).items()}
            people, among = (own and cut(own) for own in (found.people, found.among_judges))
            part = replace(part, disagreements=Disagreements(people, judges or None, among))
        trials = {
            j: replace(s, least_stable=s.least_stable[:limit]) for j, s in (part.stability or {}).items()
        }
        return replace(part, stability=trials or None)

    return replace(report, criteria={name: lean(part) for name, part in report.criteria.items()})
