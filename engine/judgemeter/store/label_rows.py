"""Builds rows of the label table from a run's calls and their current replies."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.spec.panels import later_judges
from judgemeter.store.cascades import Cascades, labelled_by_people, panels_of
from judgemeter.store.inputs import Inputs
from judgemeter.store.manifest import read_manifest
from judgemeter.store.replies import Replies
from judgemeter.store.rows import RAW_KEY, arrow_keys
from judgemeter.store.verdicts import Confidences, elements
from judgemeter.tables.schema import CONFIDENCE, POLICY_COLUMNS, SCORE, UNSENT

Numbers = NDArray[np.int64]

_CALLS_AT_ONCE = 32_768
# A reply's text is repeated for each criterion, so the rows that are written are bounded on their own.
_READ_BYTES, _WRITTEN_BYTES = 24 << 20, 8 << 20
_ROW_BYTES = 128
_VERDICT = ("status", "detail", "reader", "labels", "problems", "extras", "quote_found", "scores")
_PER_CALL = ("input_tokens", "output_tokens", "cost", "latency")
_TEXT = ("rationale", "reply", "model_served")


class StoredRun:
    """A run directory, opened for reading. This takes no lock and imports none of the user's code."""

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        self.inputs = Inputs(folder / self.manifest.inputs)
        policy = ["review", *POLICY_COLUMNS] if self.manifest.policy else []
        self.items = self.inputs.table("items", ["item_id", *policy])
        keys = arrow_keys(np.frombuffer(self.inputs.call_keys(), RAW_KEY))
        self.replies = Replies(folder)
        self.positions = self.replies.positions(keys)
        self.confidences = Confidences(self.manifest, self.replies, self.positions)
        weighed = "logprobs" in (self.manifest.confidence or {}).values()
        self._has_scores = any(s.range or (weighed and s.has_mean) for s in self.manifest.scales.values())

    def metadata(self) -> pa.Table:
        """The items' short fields. Their ids are those of `items`, so one copy serves both."""
        return self.inputs.table("metadata").set_column(0, "item_id", self.items["item_id"])

    def calls(self, items: NDArray[np.bool_] | None = None) -> Numbers:
        """The calls that have rows in the label table: those that were made, and those that are owed."""
        owed = [self._owed.get(slot.judge, np.ones(len(self.items), bool)) for slot in self.manifest.slots]
        has_rows = np.column_stack(owed) | (self.positions >= 0).reshape(-1, len(owed))
        return np.flatnonzero(has_rows if items is None else has_rows & items[:, None])

    @cached_property
    def _owed(self) -> dict[str, NDArray[np.bool_]]:
        """For each judge that gets only some of the items, those that it is known to need."""
        manifest, count = self.manifest, len(self.items)
        owed = {name: np.zeros(count, bool) for name, judge in manifest.judges.items() if judge.fallback_for}
        cascades = Cascades(manifest, self.replies, self.positions)
        for judge in later_judges(panels_of(manifest).values()):
            owed[judge] = cascades.route(judge, np.arange(count))[0]
            if self.inputs.has("humans"):
                owed[judge] |= labelled_by_people(self.items["item_id"], self.inputs.table("humans"))
        return owed

    def labels(self) -> pa.Table:
        """The label table in item order, without the replies' text and token usage."""
        parts: list[pa.Table] = []
        for calls in self._chunks(self.calls()):
            table = self._label_table(calls, self.replies.take(self.positions[calls], _VERDICT), whole=False)
            # Parts hold whole items, so most of their columns are equal and need to be in memory only once.
            for place, earlier in enumerate(parts[-1].columns if parts else ()):
                if table.column(place).equals(earlier):
                    table = table.set_column(place, table.field(place), earlier)
            parts.append(table)
        pa.default_memory_pool().release_unused()
        return pa.concat_tables(parts)

    def whole_tables(self, calls: Numbers) -> Iterator[pa.Table]:
        """Yields these calls' rows of the label table in parts, with the replies' text and token usage."""
        for part in self._chunks(calls):
            yield from self._whole_tables(part)

    def _chunks(self, calls: Numbers) -> list[Numbers]:
        """There is always at least one chunk."""
        slots = len(self.manifest.slots)
        size = max(_CALLS_AT_ONCE // slots, 1) * slots
        return [calls[start : start + size] for start in range(0, max(len(calls), 1), size)]

    def _whole_tables(self, calls: Numbers) -> Iterator[pa.Table]:
        for read in _slices(self.replies.sizes(self.positions[calls]), _READ_BYTES):
            replies = self.replies.take(self.positions[calls[read]], _VERDICT + _TEXT + _PER_CALL)
            sizes = sum(pc.binary_length(replies[name]).fill_null(0).to_numpy() for name in _TEXT)
            rows = (np.asarray(sizes, np.int64) + _ROW_BYTES) * len(self.manifest.scales)
            for written in _slices(rows, _WRITTEN_BYTES):
                yield self._label_table(calls[read][written], replies[written], whole=True)

    def _label_table(self, calls: Numbers, replies: pa.Table, whole: bool) -> pa.Table:
        manifest = self.manifest
        items = self.items.take(calls // len(manifest.slots))
        replies = self._with_outcomes(replies, items, calls % len(manifest.slots))
        count = len(manifest.scales)
        call = np.repeat(np.arange(len(calls)), count)
        criterion = np.tile(np.arange(count), len(calls))
        slot = (calls % len(manifest.slots))[call]
        label, problem = (elements(replies[name], call, criterion) for name in ("labels", "problems"))
        score = elements(replies["scores"], call, criterion) if self._has_scores else None
        given = pc.is_valid(label) if score is None else pc.or_(pc.is_valid(label), pc.is_valid(score))
        verdict = pc.if_else(given, "ok", "unparseable")
        columns = {
            "item_id": items["item_id"].take(call),
            "rater": pa.array([s.judge for s in manifest.slots]).take(slot),
            "criterion": pa.array(list(manifest.scales)).take(criterion),
            "rater_kind": pa.repeat("llm", len(call)),
            "trial": pa.array([s.trial for s in manifest.slots], pa.int32()).take(slot),
            "order": pa.array(["swapped" if s.swapped else "original" for s in manifest.slots]).take(slot),
            "label": label,
            "outcome": pc.coalesce(replies["status"].take(call), verdict),
            "detail": pc.coalesce(problem, replies["detail"].take(call)),
        }
        if score is not None:
            columns[SCORE] = score
        if manifest.confidence:
            sure = self.confidences.of_calls(calls).ravel()
            columns[CONFIDENCE] = pa.array(sure, mask=np.isnan(sure))
        if whole:
            columns["rationale"] = replies["rationale"].take(call)
        for name in manifest.extras:
            if whole or name == "confidence":
                columns[name] = elements(replies["extras"], call, self._places(name)[slot])
        if "quote" in manifest.extras:
            columns["quote_found"] = replies["quote_found"].take(call)
        if whole:
            columns |= {name: replies[name].take(call) for name in ("reply", "model_served")}
            first = pa.array(call, mask=criterion > 0)
            columns |= {name: replies[name].take(first) for name in _PER_CALL}
            columns |= {name: items[name].take(call) for name in POLICY_COLUMNS if manifest.policy}
        return pa.table(columns)

    def _places(self, extra: str) -> Numbers:
        """For each slot, the field's place among its judge's extra fields, or the place after the last."""
        own = [self.manifest.extras_of(slot.judge) for slot in self.manifest.slots]
        return np.array([[*names, extra].index(extra) for names in own])

    def _with_outcomes(self, replies: pa.Table, items: pa.Table, slots: Numbers) -> pa.Table:
        """Sets `status` to the outcome for calls without a parsed reply, and to null for the others."""
        columns = dict(zip(replies.column_names, replies.columns, strict=True))
        answered = pc.equal(columns["status"], "answered").fill_null(False)
        # If a run stopped before parsing a reply with a changed parser, the old verdict must not show.
        readers = pa.array([self.manifest.reader_of(slot.judge) for slot in self.manifest.slots]).take(slots)
        read = pc.and_(answered, pc.equal(columns["reader"], readers).fill_null(False))
        status = pc.if_else(answered, "failed", columns["status"]).fill_null("failed")
        detail = pc.if_else(pc.is_null(columns["status"]), UNSENT, columns["detail"])
        detail = pc.if_else(pc.and_not(answered, read), "answered, but not read yet; run again", detail)
        if self.manifest.policy:
            status = pc.if_else(pc.is_valid(items["review"]), "human_review", status)
            detail = pc.coalesce(items["review"], detail)
        columns |= {"status": pc.if_else(read, None, status), "detail": detail}
        only_read = pa.array(np.arange(len(replies)), mask=~read.to_numpy())
        for name in ("labels", "problems", "extras", "quote_found", "scores"):
            columns[name] = columns[name].take(only_read)
        return pa.table(columns)


def _slices(sizes: Numbers, limit: int) -> list[slice]:
    """Cuts rows into runs of about `limit` bytes. There is always at least one run."""
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // limit)) + 1
    return [slice(start, end) for start, end in pairwise([0, *cuts.tolist(), len(sizes)])]
