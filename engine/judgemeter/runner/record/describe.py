"""The manifest of a run, from its spec."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from judgemeter.judging.replies.schema import extra_fields
from judgemeter.judging.replies.verdict import reader_fingerprint
from judgemeter.runner.calls.calls import slots_of
from judgemeter.sources.overwriting import spec_files
from judgemeter.spec.hosts.redaction import without_secrets
from judgemeter.spec.identity.calibration import calibration_record
from judgemeter.spec.identity.code import code_hashes
from judgemeter.spec.identity.fingerprint import digest, fingerprints
from judgemeter.spec.identity.panel_fingerprint import panel_fingerprints
from judgemeter.spec.identity.wording import wording_of
from judgemeter.spec.load import prompt_template
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge, resolve_judges
from judgemeter.store.manifest import Manifest
from judgemeter.tables.dataset import JudgeInfo, spec_design
from judgemeter.tables.formats.records import TableLike, path_of


def manifest_of(spec: Spec) -> Manifest:
    resolved = spec.model_dump(mode="json", exclude_none=True)
    judges = resolve_judges(spec)
    tables = [(resolved, spec.rubric), *((resolved["judges"][j.name], j.settings.rubric) for j in judges)]
    for table, rubric in tables:
        if rubric and rubric.prompt_file:
            table["rubric"]["prompt"] = prompt_template(spec, rubric)
    reader, shared = reader_fingerprint(spec, spec.rubric), extra_fields(spec, spec.rubric)
    own = {j.name: (reader_fingerprint(spec, j.rubric), extra_fields(spec, j.rubric)) for j in judges}
    extras = list(dict.fromkeys([*shared, *(name for _, names in own.values() for name in names)]))
    differing = {n: {"reader": r, "extras": e} for n, (r, e) in own.items() if (r, e) != (reader, extras)}
    keys = [os.environ.get(name, "").strip() for own in spec.providers.values() for name in own.variables]
    for headers in (provider.get("headers", {}) for provider in resolved["providers"].values()):
        written = {name: value for name, value in headers.items() if isinstance(value, str)}
        headers |= without_secrets(written, filter(None, keys))
    for judge in resolved["judges"].values():
        judge["params"] = without_secrets(judge["params"], filter(None, keys))
    return Manifest(
        spec=resolved,
        slots=slots_of(spec),
        scales=spec.scales,
        extras=extras,
        judges={judge.name: _judge_info(judge) for judge in judges},
        design=spec_design(spec),
        reader=reader,
        own_readers=differing or None,
        panels={
            name: panel.model_dump() | {"fingerprints": panel_fingerprints(spec, name)}
            for name, panel in spec.panels.items()
        }
        or None,
        policy=spec.policy.model_dump(exclude={"register_path"}) if spec.policy else None,
        record=calibration_record(spec),
        first_origins={},
        derived=tuple(spec.derivations),
        confidence={name: judge.confidence for name, judge in spec.judges.items() if judge.confidence},
    )


def with_files(manifest: Manifest, spec: Spec, out: Path, items: TableLike | None) -> Manifest:
    """The manifest with the files that the run is made from, so that no command writes over them."""
    given, names = path_of(items), []
    for file in filter(None, [*spec_files(spec), given]):
        # On Windows, a file on another drive has no relative path.
        with suppress(ValueError):
            names.append(Path(os.path.relpath(file.resolve(), out.resolve())).as_posix())
    is_own = given and spec.items.path and given.resolve() == spec.locate(spec.items.path).resolve()
    return replace(manifest, files=tuple(dict.fromkeys(names)), items_given=items is not None and not is_own)


def _judge_info(judge: ResolvedJudge) -> JudgeInfo:
    own, parts = judge.settings, fingerprints(judge.spec, judge.name)
    return JudgeInfo(
        model=own.model or f"{own.function} {own.version}",
        rubric_version=judge.rubric.version,
        fingerprint=digest(parts),
        fingerprints=parts,
        family=own.family,
        wording=wording_of(judge),
        code=code_hashes(judge),
        fallback_for=judge.spec.fallbacks.get(judge.name),
    )
