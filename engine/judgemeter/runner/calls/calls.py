"""The calls of a spec: their keys in memory, and their prompts on disk until they are sent."""

import hashlib
import pickle
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

from judgemeter.judging.parts import Prompt, as_messages
from judgemeter.judging.prompt import Item
from judgemeter.judging.replies.schema import format_instruction, reply_schema
from judgemeter.judging.shared_start import SharedEnd, SharedStart
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge, resolve_judges
from judgemeter.spec.rubric import Rubric
from judgemeter.store.manifest import Slot
from judgemeter.store.rows import KEY

# Call numbers. A call's number is its item's index times the number of slots, plus its slot's index.
Numbers = NDArray[np.int64]

_SPOOL_IN_MEMORY = 4 << 20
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

    def __iter__(self) -> Iterator[Call]:
        first = 0
        for item_id, packed, count in zip(self.ids, self.contents, self.counts, strict=True):
            contents = pickle.loads(packed)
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
    return hashlib.sha256(orjson.dumps([*slot, *request], option=orjson.OPT_SORT_KEYS)).digest()


class Calls:
    """Prompts are built once, before any spending. Each provider then reads them back at its own pace."""

    def __init__(self, spec: Spec, folder: Path | None) -> None:
        self.slots = slots_of(spec)
        self.ids: list[str] = []
        # For each item, the bytes of its first prompt; 0 for an item that goes to a person and gets no call.
        self.sizes = array("q")
        self._view_sizes = array("q")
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
        self.shows_images = False
        self._calls_at_once = 1
        self._keys = bytearray()
        self._ends = array("q", [0])
        self._spool = SpooledTemporaryFile(_SPOOL_IN_MEMORY, dir=str(folder) if folder else None)  # noqa: SIM115

    def close(self) -> None:
        self._spool.close()

    def add(self, item_id: str, contents: list[tuple[Prompt, Item | None]], fields: bytes) -> None:
        """`contents` has an entry for each view, or none if the item gets no call. `fields` is its JSON."""
        self.ids.append(item_id)
        if not contents:
            self._keys += bytes(16 * len(self.slots))
            self.sizes.append(0)
            self._view_sizes.extend([0] * len(self.views))
            self._ends.append(self._ends[-1])
            return
        digests: list[bytes] = []
        for (prompt, _), start in zip(contents, self._starts, strict=True):
            messages = orjson.dumps(joined := as_messages(prompt))
            if start.is_open:
                start.see(joined, messages)
            if not digests:
                self.sizes.append(len(messages))
            self._view_sizes.append(len(messages))
            digests.append(hashlib.sha256(messages).digest())
        name = item_id.encode()
        for slot, view, is_function in self._slot_facts:
            content = hashlib.sha256(fields).digest() if is_function else digests[view]
            self._keys += hashlib.sha256(slot + content + name).digest()[:16]
        self._ends.append(self._ends[-1] + self._spool.write(pickle.dumps(contents)))

    def former_keys(self, numbers: Numbers, judge: str, provider: str) -> Iterator[tuple[bytes, bytes]]:
        """For each call of a model: its key under these names for its judge and provider, and its own key."""
        slots = {
            slot: _slot_digest(ResolvedJudge(self._spec, slot.judge), slot._replace(judge=judge), provider)
            for slot in self.slots
        }
        for call in self.read(numbers):
            slot = slots[Slot(call.judge, call.trial, call.swapped)]
            content = hashlib.sha256(orjson.dumps(as_messages(call.prompt))).digest()
            yield hashlib.sha256(slot + content + call.item_id.encode()).digest()[:16], call.key

    def finish(self) -> None:
        """Flushes the prompts to disk, so that a full disk is noticed before any call."""
        self._spool.flush()
        self._shared = [start.end() for start in self._starts]
        largest = int(np.diff(self._ends).max(initial=1))
        self._calls_at_once = min(_READ_BYTES // largest + 1, _READ_CALLS)

    @property
    def keys(self) -> pa.Array:
        return pa.Array.from_buffers(KEY, len(self._keys) // 16, [None, pa.py_buffer(self._keys)])

    def of_items(self, items: Numbers) -> Numbers:
        """The calls of these items, in their order."""
        asked = items[np.frombuffer(self.sizes, np.int64)[items] > 0]
        return (asked[:, None] * len(self.slots) + np.arange(len(self.slots))).ravel()

    def sizes_of(self, numbers: Numbers) -> Numbers:
        """The bytes of each call's prompt."""
        items, slots = np.divmod(numbers, len(self.slots))
        views = np.array([facts[1] for facts in self._slot_facts])[slots]
        sizes: Numbers = np.frombuffer(self._view_sizes, np.int64)[items * len(self.views) + views]
        return sizes

    def by_judges(self, numbers: Numbers, judges: list[str]) -> Numbers:
        chosen: Numbers = numbers[
            np.array([slot.judge in judges for slot in self.slots])[numbers % len(self.slots)]
        ]
        return chosen

    def by_lane(self, numbers: Numbers) -> dict[str, Numbers]:
        split = {lane: self.by_judges(numbers, judges) for lane, judges in lanes_of(self._spec).items()}
        return {lane: own for lane, own in split.items() if len(own)}

    def parcel(self, numbers: Numbers) -> Parcel:
        items, places = np.divmod(numbers, len(self.slots))
        counts = np.diff(np.flatnonzero(np.diff(items, prepend=-1, append=-1)))
        own, contents = items[counts.cumsum() - 1].tolist(), []
        for item in own:
            self._spool.seek(self._ends[item])
            contents.append(self._spool.read(self._ends[item + 1] - self._ends[item]))
        slots = [
            (*slot, view, self._shared[view])
            for slot, (_, view, _) in zip(self.slots, self._slot_facts, strict=True)
        ]
        keys = np.frombuffer(self._keys, "V16")[numbers].tobytes()
        return Parcel(
            [self.ids[item] for item in own], contents, counts.tolist(), keys, places.tolist(), slots
        )

    def read(self, numbers: Numbers) -> Iterator[Call]:
        for start in range(0, len(numbers), self._calls_at_once):
            yield from self.parcel(numbers[start : start + self._calls_at_once])


def lanes_of(spec: Spec) -> dict[str, list[str]]:
    """The judges of each lane: those of one provider, or one function alone."""
    lanes: dict[str, list[str]] = {}
    for name, judge in spec.judges.items():
        lanes.setdefault(judge.provider or f"function {name}", []).append(name)
    return lanes
