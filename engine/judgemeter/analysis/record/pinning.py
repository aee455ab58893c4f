"""Checks that a judge is still the one in its calibration record, and that its model cannot change."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from judgemeter.analysis.record.record import expressions_of, parse_record, thresholds_of
from judgemeter.results.gate import GateResult
from judgemeter.results.notice import Notice
from judgemeter.results.record import PinnedJudge, Record
from judgemeter.results.wording import interval, listed, with_n
from judgemeter.spec.identity.fingerprint import digest
from judgemeter.tables.dataset import Dataset, JudgeInfo

# Hosted families whose bare names move from one snapshot to the next.
_HOSTED = re.compile(r"(^|/)(gpt-(?!oss)|chatgpt|o\d|claude-|gemini-|grok-|deepseek-(chat|reasoner))")
_SNAPSHOT = re.compile(r"\d{4}-\d\d-\d\d|\d{8}|[-@]\d{3,4}(?![\dA-Za-z])|-\d\d-\d\d(\d\d)?$")


def pin_status(dataset: Dataset, judge: str) -> str:
    """The line of the judge's card that says whether its calibration record still applies."""
    if dataset.record is None:
        return "not pinned"
    record, now = parse_record(dataset.record), dataset.judges.get(judge)
    if record is None:
        return "not pinned: the calibration record cannot be read"
    pinned = record.judges.get(judge)
    if pinned is None:
        return "not pinned: the calibration record is of another judge"
    if now is None or not now.fingerprint:
        return "not pinned: a label file has no fingerprint to compare with the record"
    if changes := changes_since(pinned, dataset, judge):
        return f"stale: the {listed(changes, 6)} changed since the calibration of {record.passed}"
    figures = []
    for name, kappa in pinned.kappa.items():
        people = f", human-human {interval(record.ceiling[name])}" if name in record.ceiling else ""
        figures.append(f"{name}: judge-human kappa {with_n(kappa)}{people}")
    for name, own in (pinned.scores or {}).items():
        figures += [f"{name}: {metric} {with_n(figure)}" for metric, figure in own.items()]
    if not figures:
        return f"not pinned: the record of {record.passed} rests on no human labels"
    status = f"pinned to the calibration of {record.passed}"
    return f"{status} ({'; '.join(figures)})"


def current_record(dataset: Dataset, judge: str) -> Record | None:
    """The calibration record, if it pins the judge as it is now."""
    record, now = parse_record(dataset.record or {}), dataset.judges.get(judge)
    if record is None or now is None or not now.fingerprint or judge not in record.judges:
        return None
    return None if changes_since(record.judges[judge], dataset, judge) else record


def with_record(result: GateResult, dataset: Dataset, path: str) -> GateResult:
    """The result once its record is written, which settles any warning about an earlier record."""
    settled = set(_record_warnings(dataset))
    return replace(result, record=path, warnings=tuple(n for n in result.warnings if n not in settled))


def _record_warnings(dataset: Dataset) -> Iterator[Notice]:
    if dataset.record is None:
        return
    record = parse_record(dataset.record)
    if record is None:
        message = "The calibration record is damaged, or from a newer version. Write it with `gate --record`."
        yield Notice("record_unreadable", message)
        return
    for name, pinned in record.judges.items():
        now = dataset.judges.get(name)
        if now is not None and now.fingerprint and (changes := changes_since(pinned, dataset, name)):
            yield Notice(
                "record_stale",
                f"{name}: the {listed(changes, 6)} changed since the calibration of {record.passed}. "
                "Pass the gate again, with --record.",
            )


def changed_parts(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """The parts (rubric, prompt, parameters, model) whose fingerprints differ."""
    return [part for part in {**before, **after} if before.get(part) != after.get(part)]


def changes_since(pinned: PinnedJudge, dataset: Dataset, judge: str) -> list[str]:
    """What differs from the record: the judge itself, or how its scores are cut, which costs no call."""
    was, now = pinned.thresholds or {}, thresholds_of(dataset, judge)
    recut = [f"threshold for {name}" for name in dataset.scales if was.get(name) != now.get(name)]
    derived = [f"derive of {name}" for name in changed_parts(pinned.derived or {}, expressions_of(dataset))]
    return [*differences(pinned, dataset.judges[judge]), *derived, *recut]


def differences(before: PinnedJudge | JudgeInfo, after: JudgeInfo) -> list[str]:
    """The parts of the judge that changed, including the model that the provider served."""
    changes = changed_parts(before.fingerprints, after.fingerprints)
    if after.fingerprint and after.fingerprint != digest(after.fingerprints) and not changes:
        # When runs of two versions are stacked, only the first run's part fingerprints are kept.
        changes = ["fingerprint"]
    for key, code in (before.code or {}).items():
        if code not in (after.code.get(key, code), *after.same_code):
            changes.append(f"file of the {key}")
    if before.wording and after.wording and before.wording != after.wording:
        changes.append(f"wording (version {before.wording}, now {after.wording})")
    was, now = before.models_served, after.models_served
    for judge in after.panel.judges if after.panel else ():
        # A later judge of a cascade may have had no call, and then nothing shows that its model changed.
        if not all(any(model.startswith(f"{judge}: ") for model in own) for own in (was, now)):
            was, now = (tuple(m for m in own if not m.startswith(f"{judge}: ")) for own in (was, now))
    if was and now and set(was) != set(now):
        changes.append(f"served model ({listed(was)}, now {listed(now)})")
    return changes


def is_floating(judge: JudgeInfo) -> bool:
    """Whether the model's name is an alias that its provider can point at another model."""
    model = (judge.model or "").casefold()
    if not model or _SNAPSHOT.search(model):
        return False
    resolved = any(_SNAPSHOT.search(served) for served in judge.models_served)
    return resolved or "latest" in model or _HOSTED.search(model) is not None


def model_warnings(dataset: Dataset) -> Iterator[Notice]:
    yield from _record_warnings(dataset)
    for name, judge in dataset.judges.items():
        if is_floating(judge):
            dated = [served for served in judge.models_served if _SNAPSHOT.search(served)]
            remedy = (
                f'Name the snapshot, "{dated[-1]}".' if dated else "Name a dated snapshot if there is one."
            )
            yield Notice(
                "floating_model",
                f'{name}: "{judge.model}" looks like an alias, which its provider can move. {remedy}',
            )
        if len(judge.models_served) > 1 and not judge.is_panel:
            yield Notice(
                "served_model_changed",
                f"{name}: the served model changed within the run ({listed(judge.models_served)}), so its "
                "figures mix several models. Name one snapshot and run again in a new directory.",
            )
