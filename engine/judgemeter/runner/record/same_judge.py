"""Records the user's word that a judge at a new address, or with a changed file, is the same judge."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.notice import Notice
from judgemeter.runner.schedule.stored import StoredCalls
from judgemeter.sources.changes.staleness import origin_doubt
from judgemeter.spec.identity.code import origin_of
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge, resolve_judges
from judgemeter.store.manifest import Manifest
from judgemeter.store.origins import same_origins, verdict_origins


def with_same_judges(spec: Spec, manifest: Manifest, stored: StoredCalls, names: Sequence[str]) -> Manifest:
    """A statement names the origins that it joins, so it cannot excuse a later change."""
    for name in names:
        if name not in spec.judges:
            hint = did_you_mean(name, spec.judges) or f" It has: {', '.join(spec.judges)}."
            raise InputError(f'--same-judge: {spec.place} has no judge "{name}".{hint}')
        if (now := origin_of(ResolvedJudge(spec, name))) is None:
            continue
        origins = {
            *verdict_origins(manifest, stored.replies, stored.positions, name),
            _pinned(manifest, name),
        }
        if was := sorted(set(filter(None, origins)) - same_origins(manifest, name, now)):
            day, model = datetime.now(UTC).date().isoformat(), manifest.judges[name].model
            said = {"judge": name, "model": model, "was": was, "now": now, "date": day}
            manifest = replace(manifest, same_judge=(*manifest.same_judge, said))
    return manifest


def _pinned(manifest: Manifest, name: str) -> str | None:
    """The hash of the function's file in the calibration record, if it has one."""
    try:
        return str((manifest.record or {})["judges"][name]["code"]["function"])
    except (KeyError, TypeError):
        return None


def origin_warnings(spec: Spec, manifest: Manifest, stored: StoredCalls) -> Iterator[Notice]:
    for judge in resolve_judges(spec):
        origins = verdict_origins(manifest, stored.replies, stored.positions, judge.name)
        if doubt := origin_doubt(judge, manifest, origins):
            yield Notice(
                "judge_changed", f"The stored verdicts are kept, but no gate passes on them. {doubt}"
            )
