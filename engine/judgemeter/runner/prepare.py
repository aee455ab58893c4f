"""Takes a run from its inputs to its schedule: drafts the inputs, and finds what is stored for each call."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
from anyio.to_thread import run_sync

from judgemeter.results.notice import Notice
from judgemeter.runner.batch.renamed import follow_renames
from judgemeter.runner.calls.calls import Calls
from judgemeter.runner.calls.intake import Findings, Intake
from judgemeter.runner.calls.intake_cache import IntakeCache
from judgemeter.runner.options import Options
from judgemeter.runner.record.reread import outdated
from judgemeter.runner.schedule.schedule import Schedule
from judgemeter.spec.model import Spec
from judgemeter.store.inputs import Inputs
from judgemeter.store.manifest import Manifest
from judgemeter.store.writing.writer import RunWriter
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.labels.matching import unmatched_ids


@dataclass(frozen=True)
class Prepared:
    calls: Calls
    schedule: Schedule
    manifest: Manifest
    findings: Findings
    # What is wrong with the people's labels or the stored replies.
    warnings: list[Notice]


@dataclass(frozen=True)
class Preparation:
    spec: Spec
    options: Options
    manifest: Manifest
    # The files of the spec's [humans].
    people: Sequence[Dataset]
    writer: RunWriter

    def from_cache(self, cache: IntakeCache) -> Prepared | None:
        """None if an input has changed, or if any call must be made or read again, which takes its prompt."""
        if (restored := cache.restore()) is None:
            return None
        prepared = self._scheduled(*restored)
        schedule = prepared.schedule
        stale = outdated(self.spec, prepared.calls, self.options.shard, schedule.stored)
        if schedule.batches or schedule.lanes_with_work() or len(stale):
            self.writer.draft.clear()
            return None
        return prepared

    async def from_items(self, intake: Intake, calls: Calls) -> Prepared:
        await intake.read(calls, self.writer.draft)
        await run_sync(follow_renames, self.spec, calls, self.writer)
        return await run_sync(self._scheduled, calls, intake.findings)

    def _scheduled(self, calls: Calls, findings: Findings) -> Prepared:
        draft, out, labels, warnings = self.writer.draft, self.writer.folder, None, list[Notice]()
        manifest = replace(self.manifest, judges=findings.with_prompt_items(self.manifest.judges))
        if self.people:
            # The readers of label files are slow to import, and many runs need none.
            from judgemeter.runner.record.people import copy_people

            people, ids = copy_people(self.people, self.spec, draft, out), pa.chunked_array([calls.ids])
            labels = people.labels
            warnings += people.warnings
            warnings += unmatched_ids(people.items["item_id"], "[humans]", ids, "the items")
        schedule = Schedule(self.spec, calls, self.options, out, manifest, labels)
        if schedule.flag_rates is not None:
            schedule.flag_rates.use_weights(Inputs(draft.folder).table("metadata"))
        return Prepared(calls, schedule, manifest, findings, warnings + schedule.stored.replies.warnings)
