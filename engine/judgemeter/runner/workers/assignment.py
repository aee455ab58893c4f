"""Which calls each worker gets, and which of them it still holds."""

from collections.abc import Iterable

import numpy as np

from judgemeter.judging.parts import image_bytes
from judgemeter.runner.calls.calls import Call, Calls, Numbers

_LONGEST_TURN, _FEWEST_TURNS = 256, 64
# A small parcel costs the driver nearly as much as a large one, so it waits for room for this many calls.
_LEAST_ROOM = 400


def deal(numbers: Numbers, workers: int) -> list[Numbers]:
    """Workers take turns. A turn is several calls where there are many, so that an item's stay together."""
    turn = min(len(numbers) // (workers * _FEWEST_TURNS) + 1, _LONGEST_TURN)
    owners = np.resize(np.arange(workers, dtype=np.int32).repeat(turn), len(numbers))
    return [numbers[owners == worker] for worker in range(workers)]


class Assignment:
    """One worker's calls of one stream. It holds up to `depth` of them, and `image_room` bytes of images."""

    def __init__(self, calls: Calls, numbers: Numbers, depth: int, image_room: int) -> None:
        self._calls, self._waiting = calls, numbers
        self._depth, self._image_room = depth, image_room
        # By key: the number of each call that the worker holds, and the bytes of its images.
        self._held: dict[bytes, int] = {}
        self._images: dict[bytes, int] = {}

    @property
    def closed(self) -> bool:
        """Whether every call has been handed over."""
        return not len(self._waiting)

    def more(self) -> Iterable[Call]:
        """The next calls to hand over. They stay packed unless they may show images."""
        if (room := self._depth - len(self._held)) < _LEAST_ROOM or self.closed:
            return []
        numbers = self._waiting[:room]
        if self._calls.shows_images:
            calls = self._within_image_room(numbers)
            self._hold([call.key for call in calls])
            return calls
        parcel = self._calls.parcel(numbers)
        self._hold(np.frombuffer(parcel.keys, "V16").tolist())
        return parcel

    def _within_image_room(self, numbers: Numbers) -> list[Call]:
        self._images = {key: size for key, size in self._images.items() if key in self._held}
        room = self._image_room - sum(self._images.values())
        calls, source = list[Call](), self._calls.read(numbers)
        while room > 0 and (call := next(source, None)):
            calls.append(call)
            self._images[call.key] = image_bytes(call.prompt)
            room -= self._images[call.key]
        return calls

    def _hold(self, keys: list[bytes]) -> None:
        self._held.update(zip(keys, self._waiting[: len(keys)].tolist(), strict=True))
        self._waiting = self._waiting[len(keys) :]

    def end(self, keys: list[bytes]) -> None:
        """The keys may be of any stream."""
        for key in keys:
            self._held.pop(key, None)

    def take_back(self) -> Numbers:
        """Puts the calls that the worker held first in line again. Returns all that have not ended."""
        self._waiting = np.concatenate([np.fromiter(self._held.values(), np.int64), self._waiting])
        self._held = {}
        return self._waiting
