"""Checks that runs are still evidence for the spec and its files as they are now. No user code is imported.

To check another input of a judge, add a function to `_JUDGE_CHECKS` and a row to the table in
`tests/sources/changes/test_staleness.py`. `spec/identity/fingerprint.py` covers what
the spec says of a prompt and a model.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from judgemeter.errors import InputError
from judgemeter.judging.policy import intake, read_register
from judgemeter.judging.replies.verdict import reader_fingerprint
from judgemeter.results.notice import Notice
from judgemeter.results.wording import counted, listed
from judgemeter.sources.changes.images import image_doubts
from judgemeter.sources.changes.items import item_changes
from judgemeter.sources.changes.quoted_verdicts import items_with_quoted_verdicts
from judgemeter.spec.identity.code import code_hash, functions_of, origin_of
from judgemeter.spec.model import Spec
from judgemeter.spec.panels import later_judges
from judgemeter.spec.resolved import ResolvedJudge, resolve_judges
from judgemeter.store.cascades import panels_of
from judgemeter.store.inputs import Inputs
from judgemeter.store.manifest import Manifest, read_manifest
from judgemeter.store.origins import same_origins
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import RunOrigins, Stale
from judgemeter.tables.formats.records import TableLike, name_of
from judgemeter.tables.schema import POLICY_COLUMNS

_RUN_AGAIN = "Run the spec again."


class _Run(NamedTuple):
    path: Path
    manifest: Manifest
    origins: RunOrigins


def with_staleness(spec: Spec, dataset: Dataset, items: TableLike | None = None) -> Dataset:
    """Adds a `Stale` fact for each input that has changed, and a warning for each that is not at hand."""
    runs = [_Run(Path(f.run), read_manifest(Path(f.run)), f) for f in dataset.facts_of(RunOrigins)]
    found: list[Stale | Notice] = [*map(Stale, _policy_doubts(spec, dataset.items))]
    if runs:
        found += _items(spec, dataset, runs, items)
    for run in runs:
        found += image_doubts(spec.folder, run.path, Inputs(run.path / run.manifest.inputs))
    for judge in resolve_judges(spec):
        for run in runs:
            if judge.name in run.manifest.judges:
                said = (one for check in _JUDGE_CHECKS for one in check(judge, run))
                found += [Stale(one, judge.name) if isinstance(one, str) else one for one in said]
    return dataset.with_facts(*found)


def _settings(judge: ResolvedJudge, run: _Run) -> Iterator[str]:
    """The settings that are in no fingerprint."""
    spec, own, manifest = judge.spec, judge.settings, run.manifest
    was = manifest.spec["judges"][judge.name]
    api = manifest.spec.get("providers", {}).get(was.get("provider"), {}).get("api")
    settings = {
        "number of trials": (max(s.trial for s in manifest.slots if s.judge == judge.name), judge.trials),
        "provider": (was.get("provider"), own.provider),
        "provider's api": (api, judge.provider.api if own.provider else None),
        "fallback": (was.get("fallback"), own.fallback),
        "policy owner": ((manifest.policy or {}).get("owner"), spec.policy.owner if spec.policy else None),
    }
    for name, (before, now) in settings.items():
        if before != now:
            change = f"from {before or 'none'} to {now or 'none'}"
            yield f"The run is stale: the {name} of {judge.name} changed {change}. {_RUN_AGAIN}"


def _all_items(judge: ResolvedJudge, run: _Run) -> Iterator[str]:
    before, now = (later_judges(own.values()) for own in (panels_of(run.manifest), judge.spec.panels))
    if judge.name in before and judge.name not in now:
        yield (
            f"The run is stale: {judge.name} saw only the items that a cascade passed on, and the spec now "
            f"gives it every item. {_RUN_AGAIN}"
        )


def _origin(judge: ResolvedJudge, run: _Run) -> Iterator[str | Notice]:
    origins, now = run.origins.of(judge.name), origin_of(judge)
    was = run.manifest.spec["judges"][judge.name]
    # Verdicts of another version are stale already, and a run replaces them.
    if (was.get("function"), was.get("version")) != (judge.settings.function, judge.settings.version):
        return
    if doubt := origin_doubt(judge, run.manifest, origins):
        yield doubt
    elif now and (joined := [origin for origin in origins if origin and origin != now]):
        earlier = "an earlier file of its function" if judge.settings.function else listed(joined)
        said = f"{judge.name} has verdicts from {earlier}, which --same-judge declared to be the same judge."
        yield Notice("same_judge", said)


def origin_doubt(judge: ResolvedJudge, manifest: Manifest, origins: Mapping[str | None, int]) -> str | None:
    """Says so if some verdicts came from another address or function file than the judge has now."""
    now, name, function = origin_of(judge), judge.name, judge.settings.function
    if now is None:
        return None
    same = same_origins(manifest, name, now)
    others = {origin: count for origin, count in origins.items() if origin and origin not in same}
    if not others:
        return None
    verdicts = counted(sum(others.values()), "verdict")
    if function:
        change = f'The file of the function "{function}" changed after it gave {verdicts} of {name}.'
        otherwise = f"raise judges.{name}.version and run again"
    else:
        change = f"The base_url of {name} is now {now}, and {verdicts} came from {listed([*others])}."
        otherwise = "run into a new directory"
    return f"{change} If it is the same judge, run again with --same-judge {name}. If not, {otherwise}."


def _code(judge: ResolvedJudge, run: _Run) -> Iterator[str | Notice]:
    changed = []
    for key, function in functions_of(judge).items():
        before, now = run.manifest.judges[judge.name].code.get(key), code_hash(judge.spec, function)
        whose = f'the file of the {key} "{function}"'
        if now is None or before is None:
            why = "it was not found" if now is None else f"{run.path} holds no hash of it"
            yield Notice("code_unchecked", f"Could not check whether {whose} has changed: {why}.")
        # A function judge's verdicts each have their own hash, which `_origin` checks.
        elif before != now and key != "function":
            changed.append(whose)
    if changed:
        yield f"The run is stale: {listed(changed)} changed since. {_RUN_AGAIN}"


def _quotations(judge: ResolvedJudge, run: _Run) -> Iterator[str]:
    if judge.settings.function or run.manifest.reader == reader_fingerprint(judge.spec, judge.rubric):
        return
    if ids := items_with_quoted_verdicts(judge, run.path):
        yield (
            f"On {counted(len(ids), 'item')} ({listed(ids, 3)}), the stored verdict of {judge.name} may be "
            "only a quotation from the graded text. Run the spec again to read the replies anew, at no cost."
        )


# Each yields a sentence for a change since the run, or a Notice that does not affect the verdict.
_JUDGE_CHECKS = (_settings, _all_items, _origin, _code, _quotations)


def _items(
    spec: Spec, dataset: Dataset, runs: list[_Run], given: TableLike | None
) -> Iterator[Stale | Notice]:
    for key in ("each", "points") if spec.judges else ():
        if any(run.manifest.spec["items"].get(key) != getattr(spec.items, key) for run in runs):
            yield Stale(f"The run is stale: items.{key} changed since. {_RUN_AGAIN}")
    file = spec.locate(spec.items.path) if spec.items.path else None
    own = [run for run in runs if not run.manifest.items_given]
    if len(runs) > 1:
        # Of stacked runs, some may be of an earlier sample that the spec no longer names.
        own = [run for run in own if run.manifest.spec["items"].get("path") == spec.items.path] or own
    if file is None or not _is_at_hand(file):
        why, own = f"{file} is not here" if file else "the spec names no items file", []
    else:
        why = f"it was not made from {file}"
    for run in runs:
        if run not in own:
            yield Notice(
                "items_unchecked", f"Could not check whether the items of {run.path} have changed: {why}."
            )
    if file is None or not own:
        return
    doubt = _item_doubt(spec, dataset, own, file)
    # The first release did not record whether a run was given other items than its spec's.
    if doubt and given is not None and all(run.manifest.items_given is None for run in own):
        doubt = _item_doubt(spec, dataset, own, given) and doubt
    if doubt:
        yield Stale(doubt)


def _is_at_hand(file: Path) -> bool:
    """A checkout without Git LFS has only a pointer in the file's place."""
    try:
        with file.open("rb") as stream:
            return not stream.read(32).startswith(b"version https://git-lfs")
    except OSError:
        return False


def _item_doubt(spec: Spec, dataset: Dataset, runs: list[_Run], source: TableLike) -> str | None:
    copies = [Inputs(run.path / run.manifest.inputs) for run in runs]
    try:
        changes = item_changes(spec, dataset.design, source, copies)
    except InputError as error:
        return f"The items can no longer be compared with the run's. {error}"
    said = [
        f"{counted(len(ids), 'item')} {how} ({listed(ids, 3)})" for how, ids in vars(changes).items() if ids
    ]
    change = f"{name_of(source)} has changed, with {listed(said)}"
    return f"The run is stale: {change}. {_RUN_AGAIN}" if said else None


def _policy_doubts(spec: Spec, items: pa.Table) -> list[str]:
    """A sentence for each way in which the items' policy evidence fails against today's register."""
    if spec.policy is None:
        return []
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
    return list(doubts.values())
