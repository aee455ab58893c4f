"""One writer at a time for each shard. The system frees a lock when its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from judgemeter.errors import InputError
from judgemeter.store.shard import Shard


class Locks:
    def __init__(self, run: Path, shard: Shard) -> None:
        self._run, self._shard = run, shard
        self._folder = run / "locks"
        self._own = FileLock(self._folder / f"{shard.name}.lock", thread_local=False)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """A short lock for changing the files that all shards share."""
        with FileLock(self._folder / "turn.lock"):
            yield

    def acquire(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with self.turn():
            # Shards of a different N overlap this one, and would pay for the same calls.
            rivals = [shard for shard in self.other_writers() if shard.count != self._shard.count]
            try:
                if not rivals:
                    self._own.acquire(timeout=0)
                    return
            except Timeout:
                rivals = [self._shard]
        part = "" if rivals[0].count == 1 else f" as shard {rivals[0].index}/{rivals[0].count}"
        raise InputError(
            f"{self._run} is in use: another judgemeter is already running there{part}. "
            "Wait for it, stop it, or choose another --out."
        )

    def release(self) -> None:
        self._own.release()

    def other_writers(self) -> list[Shard]:
        """The other shards that are running now. Call this while holding `turn`."""
        running = []
        for path in self._folder.glob("*-of-*.lock"):
            shard = Shard.of_file(path.name)
            if shard == self._shard:
                continue
            try:
                with FileLock(path, timeout=0):
                    pass
            except Timeout:
                running.append(shard)
        return running
