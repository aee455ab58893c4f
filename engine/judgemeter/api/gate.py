"""`gate`: checks the figures against the bounds in the spec's gates."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Unpack, cast

from judgemeter.analysis.gate.decide import decide_gates
from judgemeter.analysis.gate.evidence import Evidence, gather_evidence
from judgemeter.analysis.gate.held_out import recorded_panels
from judgemeter.analysis.gate.targets import baseline_uses, check_gates
from judgemeter.analysis.record.pinning import with_record
from judgemeter.analysis.record.record import make_record
from judgemeter.analysis.settings import DEFAULT_FLOOR, Settings
from judgemeter.api.source_options import takes_source_options
from judgemeter.errors import InputError
from judgemeter.render.gate import gate_blocks
from judgemeter.render.junit import junit_xml
from judgemeter.render.markdown import markdown_of
from judgemeter.results.base import json_document
from judgemeter.results.gate import GateResult
from judgemeter.results.source import SourceSummary
from judgemeter.sources.baseline import load_with_baseline
from judgemeter.sources.changes.staleness import with_staleness
from judgemeter.sources.load import Source, as_sources, load_sources, summaries
from judgemeter.sources.options import GateOptions, SourceOptions
from judgemeter.sources.overwriting import check_outputs
from judgemeter.sources.own_baseline import is_among
from judgemeter.sources.runs import human_floor
from judgemeter.sources.systems import load_new_and_old
from judgemeter.spec.load import SpecLike, load_spec
from judgemeter.spec.model import Spec
from judgemeter.tables.formats.write import writing
from judgemeter.tables.versions import OwnBaseline

File = str | os.PathLike[str]


@takes_source_options
def gate(
    spec: SpecLike,
    *sources: Source | Sequence[Source],
    baseline: Source | None = None,
    baseline_rater: str | None = None,
    floor: float | None = None,
    record: File | None = None,
    junit: File | None = None,
    markdown: File | None = None,
    **options: Unpack[GateOptions],
) -> GateResult:
    """Decide whether the labels pass the spec's gates, fail them or leave them undecided.

    No model is called, no key is read and none of the spec's code is imported.

    Args:
        spec: The spec with the [[gates]]. For label files it needs only criteria and gates.
        sources: Run directories, label files or tables in memory. Several are stacked.
        baseline: The source that `shift`, `within`, `kappa_change` and `difference` compare with.
        baseline_rater: The baseline's rater. Default: the one named as the judge is, or its only judge.
        floor: The kappa that people must reach. Default: the spec's `humans.floor`, else 0.6.
        record: Where to write the calibration record. It is written on a pass and left alone otherwise.
        junit: Where to write the result as JUnit XML.
        markdown: Where to write the result as Markdown.

    Returns:
        A frozen result whose `to_dict()` is what `judgemeter gate --json` prints. A gate that does not pass
        raises nothing: look at `verdict` or `passed`. The result is falsy unless it passed.
    """
    own = load_spec(spec)
    check_gates(own)
    inputs = as_sources(*sources)
    if not inputs:
        raise InputError("The gates have no labels to check. Give a run directory or a label file.")
    if baseline is None and baseline_rater is not None:
        raise InputError("--baseline-rater needs --baseline SOURCE.")
    check_outputs([junit, markdown], [baseline, options.get("items"), *inputs], spec=own, record=record)
    floor = Settings(floor=human_floor(own, inputs, DEFAULT_FLOOR) if floor is None else floor).floor
    reading = cast(SourceOptions, {**options, "spec": own})
    evidence, read = _evidence(own, inputs, baseline, baseline_rater, reading)
    result = replace(decide_gates(evidence, floor), sources=read)
    if record is not None and result.verdict == "pass":
        made = make_record(evidence.dataset, recorded_panels(evidence), result, datetime.now(UTC).date())
        _write(record, json_document(made))
        result = with_record(result, evidence.dataset, os.fspath(record))
    if junit is not None:
        _write(junit, junit_xml(result))
    if markdown is not None:
        _write(markdown, markdown_of(gate_blocks(result)).encode())
    return result


def _evidence(
    spec: Spec,
    inputs: list[Source],
    baseline: Source | None,
    baseline_rater: str | None,
    reading: SourceOptions,
) -> tuple[Evidence, tuple[SourceSummary, ...]]:
    as_labels, as_system = baseline_uses(spec)
    systems = load_new_and_old(inputs, baseline, reading) if baseline is not None and as_system else {}
    if baseline is None:
        dataset, before = load_sources(inputs, reading), None
    elif as_labels:
        dataset, before = load_with_baseline(inputs, baseline, reading)
    else:
        dataset, before = next(iter(systems.values())), None
    if baseline is not None and is_among(baseline, inputs):
        dataset = dataset.with_facts(OwnBaseline())
    evidence = gather_evidence(
        spec, with_staleness(spec, dataset, reading.get("items")), before, baseline_rater
    )
    return replace(evidence, systems=systems), summaries(dataset, before, *systems.values())


def _write(path: File, content: bytes) -> None:
    with writing(Path(path)) as stream:
        stream.write(content)
