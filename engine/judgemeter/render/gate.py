"""A gate's result as blocks."""

from collections import Counter
from collections.abc import Iterator

from judgemeter.blocks.cells import cell, warning_blocks
from judgemeter.blocks.text import Block, Heading, Paragraph, table
from judgemeter.results.gate import Check, GateResult, Verdict
from judgemeter.results.wording import listed, number

_TONES = {"fail": "stop", "undecided": "caution"}
_DID: dict[Verdict, str] = {"fail": "failed", "undecided": "undecided", "pass": "passed"}


def gate_blocks(result: GateResult) -> Iterator[Block]:
    counts = Counter(check.verdict for check in result.gates)
    tally = ", ".join(f"{counts[verdict]:,} {did}" for verdict, did in _DID.items() if counts[verdict])
    note = f"{result.name}: {tally}" if result.name else tally
    yield Heading(result.verdict.upper(), note, major=True)
    yield from (Paragraph(str(source), "quiet") for source in result.sources)
    yield from _reasons(result)
    rows = [
        [
            check.verdict,
            figure_name(check),
            _judge(check),
            check.criterion,
            bound(check),
            cell(check.estimate, precise),
            f"{check.estimate.n:,}",
            cell(check.missing_as_wrong, precise),
        ]
        for check in result.gates
    ]
    header = ["verdict", "gate", "judge", "criterion", "bound", "figure", "n", "missing as wrong"]
    yield table(header, rows, names=5)
    weighted = any(check.estimate.basis == "population" for check in result.gates)
    footnote = " A figure marked * is weighted to the population." * weighted
    yield Paragraph(
        f"Brackets are 95% intervals; a gate passes if its whole interval is in bounds.{footnote}", "quiet"
    )
    if result.record:
        use = "Commit it. Reports use it if the key `calibration`, at the top of the spec, names it."
        yield Paragraph(f"Wrote the calibration record to {result.record}. {use}", "note")
    yield from warning_blocks(result.warnings)


def _reasons(result: GateResult) -> Iterator[Block]:
    """Failures first. Gates that did not pass for the same reason share a paragraph."""
    for verdict, tone in _TONES.items():
        names: dict[str, list[str]] = {}
        for check in result.gates:
            if check.verdict == verdict:
                names.setdefault(check.reason, []).append(check_name(check))
        for reason, own in names.items():
            who = own[0] if len(own) == 1 else f"{len(own):,} gates" if len(own) > 2 else listed(own)
            yield Paragraph(f"{who}: {reason}", tone)


def precise(value: float) -> str:
    return number(value, 3)


def _judge(check: Check) -> str:
    return f"{check.judge} (hard items)" if check.hard_items_only else check.judge or ""


def figure_name(check: Check) -> str:
    name = _metric_name(check) + (" on held-out items" if check.held_out else "")
    return name + ("" if check.stratum is None else f' in stratum "{check.stratum}"')


def _metric_name(check: Check) -> str:
    name = check.metric if check.label is None else f'{check.metric} of "{check.label}"'
    if check.systems is not None:
        name += " of {} less {}".format(*check.systems)
    if check.bin is not None:
        return f"{name} in {check.bin}"
    usual = check.against is None or (check.metric in ("kappa", "difference") and check.against == "people")
    return name if usual else f"{name} against {check.against}"


def check_name(check: Check) -> str:
    return f"{figure_name(check)} ({', '.join(filter(None, [_judge(check), check.criterion]))})"


def bound(check: Check) -> str:
    if check.min is not None and check.max is not None:
        return f"{check.min:g} to {check.max:g}"
    return f"at most {check.max:g}" if check.min is None else f"at least {check.min:g}"
