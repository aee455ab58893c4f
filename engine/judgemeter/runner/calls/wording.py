"""Chooses a run's wording. A change of wording changes call keys, so a run keeps the one it began with."""

from pathlib import Path
from typing import Any

from judgemeter.errors import InputError
from judgemeter.results.notice import Notice
from judgemeter.results.wording import listed
from judgemeter.spec.identity.calibration import calibration_record
from judgemeter.spec.identity.fingerprint import fingerprints
from judgemeter.spec.identity.wording import (
    LATEST,
    Wording,
    builds_own_prompt,
    may_miss_descriptions,
    with_wording,
    wording_of,
)
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import resolve_judges
from judgemeter.store.manifest import read_manifest
from judgemeter.store.reply_files import reply_files

# An empty file that says that a run has wording 2, even if its manifest is lost.
_MARK = ".wording-2"


def settle_wording(spec: Spec, folder: Path | None) -> tuple[Spec, list[Notice]]:
    """Returns the spec with its wording set. `folder` is the run directory, if there is one."""
    notices = _unseen_descriptions(spec)
    if spec.rubric.wording is not None:
        return spec, notices
    affected = [judge.name for judge in resolve_judges(spec) if wording_of(judge)]
    wording, cause = _of_run(folder) if folder else None, "This run directory began"
    if wording is None and _record_is_old(spec, affected):
        wording, cause = 1, "The calibration record was made"
    if wording == 1 and affected:
        message = (
            f"{cause} with the old wording, so {listed(affected)} will get the criteria's descriptions only "
            "in the reply's schema, which the host may not show to the model. To move on, set wording = 2 "
            "under [rubric]. That makes the calls again, and a record must then be written again."
        )
        notices.append(Notice("old_wording", message))
    return with_wording(spec, wording or LATEST), notices


def mark_wording(spec: Spec, folder: Path) -> None:
    if any(wording_of(judge) == 2 for judge in resolve_judges(spec)):
        (folder / _MARK).touch()
    else:
        (folder / _MARK).unlink(missing_ok=True)


def _of_run(folder: Path) -> Wording | None:
    try:
        stored = read_manifest(folder).spec
    except InputError:
        return None if not reply_files(folder) else 2 if (folder / _MARK).exists() else 1
    # Without a description the wordings are the same, so such a run is bound to neither.
    if not any(criterion.get("description") for criterion in stored.get("criteria", {}).values()):
        return None
    return 2 if stored.get("rubric", {}).get("wording") == 2 else 1


def _record_is_old(spec: Spec, affected: list[str]) -> bool:
    """A record of another rubric is stale under either wording, so it does not count."""
    record: dict[str, Any] = (calibration_record(spec) if affected else None) or {}
    try:
        return any(
            pinned.get("wording", 1) == 1
            and pinned["fingerprints"]["rubric"] == fingerprints(spec, name)["rubric"]
            for name, pinned in record["judges"].items()
            if name in affected
        )
    except (AttributeError, KeyError, TypeError):
        return False


def _unseen_descriptions(spec: Spec) -> list[Notice]:
    names = [j.name for j in resolve_judges(spec) if builds_own_prompt(j) and may_miss_descriptions(j)]
    message = (
        f"Your own messages are sent untouched, so {listed(names)} may never see the criteria's "
        "descriptions. Put them in the messages."
    )
    return [Notice("description_unseen", message)] if names else []
