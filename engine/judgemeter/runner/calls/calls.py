"""The calls of a spec: their keys in memory, and their prompts on disk until they are sent."""

import hashlib
import pickle
from array import array
from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

from judgemeter.judging.prompt import Item, Messages, format_instruction
from judgemeter.judging.schema import reply_schema
from judgemeter.spec.model import Spec
from judgemeter.store.manifest import Slot
from judgemeter.store.rows import KEY

# Call numbers, as `Slot` explains them.
Numbers = NDArray[np.int64]

_SPOOL_IN_MEMORY = 4 << 20


class Call(NamedTuple):
    key: bytes
    item_id: str
    judge: str
    trial: int
    swapped: bool
    messages: Messages | None
    # The item's fields, only where a function judges them or a quote is checked against them.
    item: Item | None


class Content(NamedTuple):
    """What a judge sees of one item in one order."""

    messages: Messages | None
    item: Item | None


def slots_of(spec: Spec) -> list[Slot]:
    orders = (False, True) if spec.rubric.pair else (False,)
    return [
        Slot(judge, trial, swapped)
        for judge in spec.judges
        for trial in range(1, spec.trials(judge) + 1)
        for swapped in orders
    ]


def _slot_digest(spec: Spec, slot: Slot) -> bytes:
    """All of a key that is the same for every item. A change here would make stored runs pay again."""
    judge = spec.judges[slot.judge]
    request: list[object] = [judge.function, judge.version]
    if judge.function is None:
        form = spec.response_format(slot.judge)
        # As text, since the order of its keys is part of the request.
        schema = orjson.dumps(reply_schema(spec)).decode() if form == "json_schema" else None
        instruction = format_instruction(spec, slot.judge)
        request = [
            judge.provider,
            spec.provider_of(slot.judge).api,
            judge.model,
            judge.params,
            form,
            schema,
            instruction,
        ]
    return hashlib.sha256(orjson.dumps([*slot, *request], option=orjson.OPT_SORT_KEYS)).digest()


class Calls:
    """Prompts are built once, before any spending. Each provider then reads them back at its own pace."""

    def __init__(self, spec: Spec, folder: Path | None) -> None:
        self.slots = slots_of(spec)
        self.ids: list[str] = []
        # For each item, the bytes of its prompt; 0 for an item that goes to a person and gets no call.
        self.sizes = array("q")
        self._spec = spec
        self._parts = [
            (_slot_digest(spec, slot), slot.swapped, spec.judges[slot.judge].function is not None)
            for slot in self.slots
        ]
        self._keys = bytearray()
        self._ends = array("q", [0])
        self._spool = SpooledTemporaryFile(_SPOOL_IN_MEMORY, dir=str(folder) if folder else None)  # noqa: SIM115

    def close(self) -> None:
        self._spool.close()

    def add(self, item_id: str, contents: list[Content], fields: bytes) -> None:
        """`contents` has one entry for each order, or none if the item gets no call; `fields` is its JSON."""
        self.ids.append(item_id)
        if not contents:
            self._keys += bytes(16 * len(self.slots))
            self.sizes.append(0)
            self._ends.append(self._ends[-1])
            return
        prompts = [orjson.dumps(content.messages) for content in contents]
        digests = [hashlib.sha256(prompt).digest() for prompt in prompts]
        name = item_id.encode()
        for slot, swapped, is_function in self._parts:
            content = hashlib.sha256(fields).digest() if is_function else digests[swapped]
            self._keys += hashlib.sha256(slot + content + name).digest()[:16]
        self.sizes.append(len(prompts[0]))
        self._ends.append(self._ends[-1] + self._spool.write(pickle.dumps(list(map(tuple, contents)))))

    def finish(self) -> None:
        """Makes a full disk show now, before any call."""
        self._spool.flush()

    @property
    def keys(self) -> pa.Array:
        return pa.Array.from_buffers(KEY, len(self._keys) // 16, [None, pa.py_buffer(self._keys)])

    def of_items(self, items: Numbers) -> Numbers:
        """The calls of these items, in their order."""
        asked = items[np.frombuffer(self.sizes, np.int64)[items] > 0]
        return (asked[:, None] * len(self.slots) + np.arange(len(self.slots))).ravel()

    def by_judges(self, numbers: Numbers, judges: list[str]) -> Numbers:
        chosen: Numbers = numbers[
            np.array([slot.judge in judges for slot in self.slots])[numbers % len(self.slots)]
        ]
        return chosen

    def by_lane(self, numbers: Numbers) -> dict[str, Numbers]:
        split = {lane: self.by_judges(numbers, judges) for lane, judges in lanes_of(self._spec).items()}
        return {lane: own for lane, own in split.items() if len(own)}

    def read(self, numbers: Numbers) -> Iterator[Call]:
        loaded, contents = -1, []
        for number in map(int, numbers):
            item, place = divmod(number, len(self.slots))
            if item != loaded:
                self._spool.seek(self._ends[item])
                loaded, contents = (
                    item,
                    pickle.loads(self._spool.read(self._ends[item + 1] - self._ends[item])),
                )
            slot = self.slots[place]
            key = bytes(self._keys[16 * number : 16 * number + 16])
            yield Call(key, self.ids[item], *slot, *contents[slot.swapped])


def lanes_of(spec: Spec) -> dict[str, list[str]]:
    """The judges that share each stream of calls: those of one provider, or one function alone."""
    lanes: dict[str, list[str]] = {}
    for name, judge in spec.judges.items():
        lanes.setdefault(judge.provider or f"function {name}", []).append(name)
    return lanes
