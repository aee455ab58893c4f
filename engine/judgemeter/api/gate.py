"""`gate`: holds the figures against the spec's gates."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Unpack, cast

import pyarrow as pa

from judgemeter.analysis.compare.side_by_side import pair_raters, side_by_side
from judgemeter.analysis.gate.decide import hold_gates
from judgemeter.analysis.gate.targets import Material, check_gates
from judgemeter.analysis.panel.coding import build_panels
from judgemeter.analysis.panel.sampling import Resampling
from judgemeter.analysis.record.record import make_record
from judgemeter.analysis.report.settings import DEFAULT_FLOOR, Settings
from judgemeter.api.compare import with_people_of
from judgemeter.api.source_options import takes_source_options
from judgemeter.errors import InputError
from judgemeter.judging.policy import intake, read_register
from judgemeter.render.gate import gate_blocks
from judgemeter.render.junit import junit_xml
from judgemeter.render.markdown import markdown_of
from judgemeter.results.base import json_document
from judgemeter.results.gate import GateResult
from judgemeter.sources.load import Source, as_sources, load_each, load_sources
from judgemeter.sources.options import GateOptions, SourceOptions
from judgemeter.sources.runs import human_floor
from judgemeter.spec.load import SpecLike, load_spec
from judgemeter.spec.model import Spec
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.schema import POLICY_COLUMNS
from judgemeter.tables.write import writing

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
    """Pass, fail or undecided. No model is called, no key is read and none of the spec's code is imported.

    Args:
        spec: Its [[gates]] are the rule. Criteria and gates are enough for label files.
        sources: Run directories, label files or tables in memory. Several are stacked.
        baseline: The source that `shift`, `within` and `kappa_change` compare with.
        baseline_rater: The baseline's rater. Default: each judge's namesake, or the only one.
        floor: The least kappa among people. Default: the spec's `humans.floor`, else 0.6.
        record: Where to write the calibration record. It is written on a pass and left alone otherwise.
        junit: Where to write the result as JUnit XML.
        markdown: Where to write the result as Markdown.

    Returns:
        A frozen result whose `to_dict()` is what `judgemeter gate --json` prints. A gate that does not pass
        raises nothing: look at `verdict`.
    """
    own = load_spec(spec)
    check_gates(own)
    inputs = as_sources(*sources)
    if not inputs:
        raise InputError("There is nothing to hold the gates against. Give a run directory or a label file.")
    if baseline is None and baseline_rater is not None:
        raise InputError("--baseline-rater needs --baseline SOURCE.")
    _check_outputs(
        record, junit, markdown, inputs=[spec, *_files_of(own), baseline, options.get("items"), *inputs]
    )
    # The draws are fixed, so that a verdict cannot be had by trying seeds.
    settings = Settings(floor=human_floor(own, inputs, DEFAULT_FLOOR) if floor is None else floor)
    reading = cast(SourceOptions, {**options, "spec": own})
    material = _material(own, inputs, baseline, baseline_rater, reading, settings.resampling)
    result = hold_gates(material, settings.floor, list(_policy_doubts(own, material.dataset.items)))
    if record is not None and result.verdict == "pass":
        made = make_record(material.dataset, material.panels, result, datetime.now(UTC).date())
        _write(record, json_document(made))
        # What the warning asks for has just been done.
        warnings = tuple(notice for notice in result.warnings if not notice.code.startswith("record_"))
        result = replace(result, record=os.fspath(record), warnings=warnings)
    if junit is not None:
        _write(junit, junit_xml(result))
    if markdown is not None:
        _write(markdown, markdown_of(gate_blocks(result)).encode())
    return result


def _material(
    spec: Spec,
    sources: list[Source],
    baseline: Source | None,
    baseline_rater: str | None,
    options: SourceOptions,
    draws: Resampling,
) -> Material:
    if baseline is None:
        dataset = load_sources(sources, options)
        return Material(spec, dataset, build_panels(dataset, draws))
    *parts, old = load_each([*sources, baseline], options)
    dataset, old = with_people_of(spec, parts, old)
    dataset = replace(dataset, warnings=tuple(dict.fromkeys([*dataset.warnings, *old.warnings])))
    pairs = _counterparts(old, dataset, baseline_rater)
    joint = build_panels(side_by_side(old, dataset, pairs), draws)
    return Material(spec, dataset, build_panels(dataset, draws), joint, {new: was for was, new in pairs})


def _counterparts(old: Dataset, new: Dataset, rater: str | None) -> list[tuple[str, str]]:
    pairs = pair_raters(old, new, rater, None, options=("--baseline-rater",))
    if len({judge for _, judge in pairs}) < len(pairs):
        names = ", ".join(was for was, _ in pairs[:10])
        raise InputError(f"The baseline has several raters ({names}). Choose one with --baseline-rater.")
    return pairs


def _policy_doubts(spec: Spec, items: pa.Table) -> Iterator[str]:
    """The register may have moved on since the run, so the evidence is taken in once more."""
    if spec.policy is None:
        return
    register, where = read_register(spec), spec.policy.register_path
    fields = [name for name in POLICY_COLUMNS if name in items.column_names]
    rows = items.group_by(fields).aggregate([]).to_pylist() if fields else [{}]
    stated = [{name: cell for name, cell in row.items() if cell is not None} for row in rows]
    if spec.policy.id and spec.policy.version and spec.policy.owner:
        stated.insert(0, {})
    doubts = {}
    for review, name, version, _ in (intake(spec, register, item) for item in stated):
        if review == "policy_evidence_stale":
            said = f'{name} is at "{version}" here, and {where} now says "{register[name or ""]}"'
            doubts[review] = f"The policy evidence is stale: {said}. Bring it up to date and run again."
        elif review == "policy_unknown":
            doubts[review] = f"The policy {name} is not in {where}. Have its owner register it."
        elif review:
            doubts[review] = "Policy evidence is missing: every item needs a policy id, version and owner."
    yield from doubts.values()


def _files_of(spec: Spec) -> list[Path]:
    named = [spec.items.path, spec.rubric.prompt_file, spec.policy.register_path if spec.policy else None]
    return [spec.locate(path) for path in (*named, *(spec.humans.paths if spec.humans else ())) if path]


def _check_outputs(*outputs: File | None, inputs: Sequence[object]) -> None:
    taken = {Path(path).resolve() for path in inputs if isinstance(path, str | os.PathLike)}
    for path in (Path(output) for output in outputs if output is not None):
        if path.resolve() in taken:
            raise InputError(
                f"{path} is an input or another output, and would be overwritten. Choose another name."
            )
        taken.add(path.resolve())


def _write(path: File, content: bytes) -> None:
    with writing(Path(path)) as stream:
        stream.write(content)
