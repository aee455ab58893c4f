"""What a request's images count for: in tokens, and in memory while the call is open."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

# The bytes of images that one process holds in open requests. Its judges each get an equal share.
IMAGE_MEMORY = 96_000_000


class ImageBody(bytes):
    """A request with images. Their tokens do not follow their bytes, so it carries its own measures."""

    # The bytes of a text that would take as many tokens.
    text_size: int
    # The bytes of its text, plus the most tokens that its images can be billed for.
    most_tokens: int


def text_size(body: bytes) -> int:
    """The size from which a request's input tokens are estimated."""
    return body.text_size if type(body) is ImageBody else len(body)


class ImageRoom:
    """Holds a judge's calls back while those that are open have its share of the memory."""

    def __init__(self, judges: int) -> None:
        self.size = IMAGE_MEMORY // judges
        self._taken = 0
        self._queue = anyio.Lock()
        self._freed: anyio.Event | None = None

    @asynccontextmanager
    async def taken(self, size: int) -> AsyncIterator[None]:
        """A call that is larger than the whole share goes alone."""
        async with self._queue:
            while self._taken and self._taken + size > self.size:
                self._freed = anyio.Event()
                await self._freed.wait()
            self._taken += size
        try:
            yield
        finally:
            self._taken -= size
            if self._freed:
                self._freed.set()
