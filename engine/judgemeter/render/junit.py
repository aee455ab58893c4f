"""A gate's result as JUnit XML, which CI services show as tests."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from judgemeter.render.console import printable
from judgemeter.render.gate import bound, check_name, precise
from judgemeter.results.gate import GateResult
from judgemeter.results.wording import with_n

# An undecided gate is an error and not a skip, because CI shows a skipped test as green.
_TAGS = {"fail": "failure", "undecided": "error"}


def junit_xml(result: GateResult) -> bytes:
    verdicts = [check.verdict for check in result.gates]
    totals = {
        "name": _text(result.name or "judgemeter"),
        "tests": str(len(verdicts)),
        "failures": str(verdicts.count("fail")),
        "errors": str(verdicts.count("undecided")),
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped="0")
    for check in result.gates:
        name = _text(f"{check_name(check)} {bound(check)}")
        case = SubElement(suite, "testcase", classname=totals["name"], name=name, time="0")
        figure = _text(with_n(check.estimate, precise))
        if check.verdict in _TAGS:
            SubElement(
                case, _TAGS[check.verdict], type=check.verdict, message=_text(check.reason)
            ).text = figure
        SubElement(case, "system-out").text = figure
    if result.warnings:
        SubElement(suite, "system-err").text = _text("\n".join(notice.message for notice in result.warnings))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _text(text: str) -> str:
    """Replaces the characters that XML 1.0 does not allow."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
