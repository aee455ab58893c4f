"""The file that `html=` names."""

import os
from pathlib import Path

from judgemeter.errors import InputError
from judgemeter.results.report import Report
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
    from judgemeter.render.html.pages import report_page

    write_page(html, document(report_page(report, brief=brief, full=full)))
