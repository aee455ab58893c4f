"""Which address or function file gave a run's verdicts, and which of those the user said are one judge."""

from collections import Counter
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.store.manifest import Manifest
from judgemeter.store.replies import Positions, Replies, positions_of


def stamped(batch: pa.RecordBatch, origins: dict[str, str | None]) -> pa.RecordBatch:
    """New replies, each with the origin of its judge."""
    judges = pc.index_in(batch["judge"], pa.array(origins.keys(), pa.string()))
    column = pa.array(origins.values(), pa.string()).take(judges)
    return batch.set_column(batch.schema.get_field_index("origin"), "origin", column)


def verdict_origins(
    manifest: Manifest, replies: Replies, positions: Positions, judge: str
) -> Counter[str | None]:
    """How many of the judge's current answers came from each origin. None stands for an unknown one."""
    own = positions_of(judge, manifest.slots, positions)
    answers = own[replies.answered(own)]
    counts = Counter[str | None]()
    for origin, count in replies.texts("origin", answers).counts().items():
        counts[origin] = count
    if unnamed := len(answers) - counts.total():
        counts[_first_origins(manifest).get(judge)] += unnamed
    return counts


def same_origins(manifest: Manifest, judge: str, origin: str) -> set[str]:
    """`origin`, and every origin that `--same-judge` has joined to it under the judge's present model."""
    whose = (judge, manifest.judges[judge].model)
    groups = [{*s["was"], s["now"]} for s in manifest.same_judge if (s["judge"], s["model"]) == whose]
    same = {origin}
    while joined := [group for group in groups if group & same and group - same]:
        same = same.union(*joined)
    return same


def with_history(manifest: Manifest, old: Manifest | None) -> Manifest:
    """A new manifest, with what the one that it replaces knew of origins."""
    if old is None:
        return manifest
    first = _first_origins(old)
    # Where no file's hash was stored, the first that is seen is the one that later files are compared with.
    seen = {
        name: judge.code["function"] for name, judge in manifest.judges.items() if "function" in judge.code
    }
    said = (*old.same_judge, *(one for one in manifest.same_judge if one not in old.same_judge))
    return replace(manifest, first_origins=seen | first, same_judge=said)


def _first_origins(manifest: Manifest) -> dict[str, str]:
    if manifest.first_origins is not None:
        return manifest.first_origins
    # The first release stored only the address in its spec.
    providers = manifest.spec.get("providers", {})
    return {
        name: providers[judge["provider"]]["base_url"].rstrip("/")
        for name, judge in manifest.spec.get("judges", {}).items()
        if judge.get("provider") in providers
    }
