"""Async twins of the verbs. Each does its work on a thread, so the caller's event loop goes on."""

from collections.abc import Awaitable, Callable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from anyio.to_thread import run_sync

P = ParamSpec("P")
T = TypeVar("T")


def twin(verb: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    @wraps(verb, assigned=("__module__", "__doc__"))
    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return await run_sync(partial(verb, *args, **kwargs))

    call.__name__ = call.__qualname__ = f"{verb.__name__}_async"
    return call
