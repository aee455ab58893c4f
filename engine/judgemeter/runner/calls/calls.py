"""The calls of a spec: their keys in memory, and their prompts on disk until they are sent."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

from judgemeter.judging.parts import Prompt, as_messages
from judgemeter.judging.prompt import Item
from judgemeter.judging.replies.schema import format_instruction, reply_schema
from judgemeter.judging.shared_start import SharedEnd, SharedStart
from judgemeter.runner.calls.spool import Contents, Spool, unpacked
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge, resolve_judges
from judgemeter.spec.rubric import Rubric
from judgemeter.store.manifest import Slot
from judgemeter.store.rows import RAW_KEY, arrow_keys

# Call numbers. A call's number is its item's index times the number of slots, plus its slot's index.
Numbers = NDArray[np.int64]

# How much is read from the spool at once, at most.
_READ_CALLS, _READ_BYTES = 256, 1 << 20


class Call(NamedTuple):
    key: bytes
    item_id: str
    judge: str
    trial: int
    swapped: bool
    # Empty where only functions judge.
    prompt: Prompt
    # The item's fields that the judge sees, or all of them for a function or to check a quote.
    item: Item | None
    # Where the text that all of its judge's prompts share ends, if that is worth a cache mark.
    shared: SharedEnd | None = None


@dataclass(frozen=True)
class Parcel:
    """Calls whose prompts are still packed, so that handing them to a worker costs little."""

    # For each item: its id, its pickled prompts, and how many of the calls are its own.
    ids: list[str]
    contents: list[bytes]
    counts: list[int]
    # For each call: 16 bytes of key, and the index of its slot.
    keys: bytes
    places: list[int]
    # For each slot: its judge, trial and order, the index of its view, and the end of its shared text.
    slots: list[tuple[str, int, bool, int, SharedEnd | None]]
    openings: list[Prompt]

    def __iter__(self) -> Iterator[Call]:
        first = 0
        for item_id, packed, count in zip(self.ids, self.contents, self.counts, strict=True):
            contents = unpacked(packed, self.openings)
            for index in range(first, first + count):
                judge, trial, swapped, view, shared = self.slots[self.places[index]]
                prompt, fields = contents[view]
                key = self.keys[16 * index : 16 * index + 16]
                yield Call(key, item_id, judge, trial, swapped, prompt, fields, shared)
            first += count


class View(NamedTuple):
    """One way to show an item. Judges and trials with the same view share one stored prompt."""

    rubric: Rubric
    swapped: bool


def slots_of(spec: Spec) -> list[Slot]:
    return [
        Slot(judge.name, trial, swapped)
        for judge in resolve_judges(spec)
        for trial in range(1, judge.trials + 1)
        for swapped in ((False, True) if judge.rubric.pair else (False,))
    ]


def _slot_digest(judge: ResolvedJudge, slot: Slot, provider: str | None = None) -> bytes:
    """The part of a key that is the same for every item. A change here would make stored runs pay again."""
    own = judge.settings
    request: list[object] = [own.function, own.version]
    if own.function is None:
        form = judge.response_format
        # The schema is hashed as text, since the order of its keys is part of the request.
        schema = orjson.dumps(reply_schema(judge)).decode() if form == "json_schema" else None
        api, instruction = judge.provider.api, format_instruction(judge)
        request = [provider or own.provider, api, own.model, own.params, form, schema, instruction]
        if own.confidence == "logprobs":
            request.append("logprobs")
    return sha256(orjson.dumps([*slot, *request], option=orjson.OPT_SORT_KEYS)).digest()


class Calls:
    """Prompts are built once, before any spending. Each provider then reads them back at its own pace."""

    def __init__(self, spec: Spec, folder: Path | None) -> None:
        self.slots = slots_of(spec)
        # The items' ids, once `finish` has been called. Python's strings would take five times the memory.
        self.ids: pa.Array = pa.array([], pa.string())
        self._id_text, self._id_ends = bytearray(), array("q", [0])
        # The bytes of each item's prompt in each view; 0 for an item that goes to a person and gets no call.
        self._sizes = array("I")
        self._spec = spec
        self.views: list[View] = []
        # For each slot: its part of the key, the index of its view, and whether a function judges.
        self._slot_facts: list[tuple[bytes, int, bool]] = []
        for slot in self.slots:
            judge = ResolvedJudge(spec, slot.judge)
            if (view := View(judge.rubric, slot.swapped)) not in self.views:
                self.views.append(view)
            is_function = judge.settings.function is not None
            self._slot_facts.append((_slot_digest(judge, slot), self.views.index(view), is_function))
        starts: list[tuple[Rubric, SharedStart]] = []
        for view in self.views:
            # Both orders of a pair go to the same judge, so they have one start.
            known = (start for rubric, start in starts if rubric == view.rubric)
            starts.append((view.rubric, next(known, None) or SharedStart()))
        self._starts = [start for _, start in starts]
        self._shared: list[SharedEnd | None] = [None] * len(self.views)
        self._has_function = any(is_function for _, _, is_function in self._slot_facts)
        self.shows_images = False
        self._calls_at_once = 1
        self._keys = bytearray()
        self._spool = Spool(folder)

    def close(self) -> None:
        self._spool.close()

    def add(self, item_id: str, contents: Contents, fields: bytes) -> None:
        """`contents` has an entry for each view, or none if the item gets no call. `fields` is its JSON."""
        self._id_text += (name := item_id.encode())
        self._id_ends.append(len(self._id_text))
        if not contents:
            self._keys += bytes(16 * len(self.slots))
            self._sizes.extend([0] * len(self.views))
            self._spool.add(contents)
            return
        digests: list[bytes] = []
        for (prompt, _), start in zip(contents, self._starts, strict=True):
            messages = orjson.dumps(joined := as_messages(prompt))
            if start.is_open:
                start.see(joined, messages)
            self._sizes.append(len(messages))
            digests.append(sha256(messages).digest())
        whole = sha256(fields).digest() if self._has_function else b""
        for slot, view, is_function in self._slot_facts:
            self._keys += sha256(slot + (whole if is_function else digests[view]) + name).digest()[:16]
        self._spool.add(contents)

    def former_keys(self, numbers: Numbers, judge: str, provider: str) -> Iterator[tuple[bytes, bytes]]:
        """For each call of a model: its key under these names for its judge and provider, and its own key."""
        slots = {
            slot: _slot_digest(ResolvedJudge(self._spec, slot.judge), slot._replace(judge=judge), provider)
            for slot in self.slots
        }
        for call in self.read(numbers):
            slot = slots[Slot(call.judge, call.trial, call.swapped)]
            content = sha256(orjson.dumps(as_messages(call.prompt))).digest()
            yield sha256(slot + content + call.item_id.encode()).digest()[:16], call.key

    def finish(self) -> None:
        """Flushes the prompts to disk, so that a full disk is noticed before any call."""
        self._spool.flush()
        self._shared = [start.end() for start in self._starts]
        self._calls_at_once = min(_READ_BYTES // self._spool.largest() + 1, _READ_CALLS)
        buffers = map(pa.py_buffer, (self._id_ends, self._id_text))
        self.ids = pa.LargeStringArray.from_buffers(len(self._id_ends) - 1, *buffers).cast(pa.string())

    def restore(self, ids: pa.ChunkedArray, keys: bytearray) -> None:
        """In place of `add` and `finish`: takes a stored run's calls. Their prompts cannot then be read."""
        self.ids, self._keys = ids.combine_chunks(), keys

    @cached_property
    def asked(self) -> NDArray[np.bool_]:
        """For each item, whether it gets calls. One that goes to a person has keys of zeros."""
        return np.asarray(np.frombuffer(self._keys, np.uint64).reshape(-1, 2 * len(self.slots)).any(axis=1))

    @property
    def sizes(self) -> Numbers:
        """The bytes of each item's first prompt."""
        return np.frombuffer(self._sizes, np.uint32)[:: len(self.views)].astype(np.int64)

    @property
    def keys(self) -> pa.Array:
        return arrow_keys(np.frombuffer(self._keys, RAW_KEY))

    def of_items(self, items: Numbers) -> Numbers:
        """The calls of these items, in their order."""
        asked = items[self.asked[items]]
        numbers: Numbers = asked[:, None] * len(self.slots) + np.arange(len(self.slots))
        return numbers.ravel()

    def sizes_of(self, numbers: Numbers) -> Numbers:
        """The bytes of each call's prompt."""
        items, slots = np.divmod(numbers, len(self.slots))
        views = np.array([facts[1] for facts in self._slot_facts])[slots]
        return np.asarray(np.frombuffer(self._sizes, np.uint32)[items * len(self.views) + views], np.int64)

    def by_judges(self, numbers: Numbers, judges: list[str]) -> Numbers:
        chosen = np.tile([slot.judge in judges for slot in self.slots], len(self.ids))
        return np.asarray(numbers[chosen[numbers]])

    def by_lane(self, numbers: Numbers) -> dict[str, Numbers]:
        split = {lane: self.by_judges(numbers, judges) for lane, judges in lanes_of(self._spec).items()}
        return {lane: own for lane, own in split.items() if len(own)}

    def parcel(self, numbers: Numbers) -> Parcel:
        items, places = np.divmod(numbers, len(self.slots))
        counts = np.diff(np.flatnonzero(np.diff(items, prepend=-1, append=-1)))
        own = items[counts.cumsum() - 1]
        ids, contents = self.ids.take(own).to_pylist(), self._spool.read(own.tolist())
        slots = [
            (*slot, view, self._shared[view])
            for slot, (_, view, _) in zip(self.slots, self._slot_facts, strict=True)
        ]
        keys = np.frombuffer(self._keys, RAW_KEY)[numbers].tobytes()
        return Parcel(ids, contents, counts.tolist(), keys, places.tolist(), slots, self._spool.openings)

    def read(self, numbers: Numbers) -> Iterator[Call]:
        for start in range(0, len(numbers), self._calls_at_once):
            # Unpacking them in one go is faster than one by one between replies.
            yield from list(self.parcel(numbers[start : start + self._calls_at_once]))


def lanes_of(spec: Spec) -> dict[str, list[str]]:
    """The judges of each lane: those of one provider, or one function alone."""
    lanes: dict[str, list[str]] = {}
    for name, judge in spec.judges.items():
        lanes.setdefault(judge.provider or f"function {name}", []).append(name)
    return lanes
