"""Users' own functions, named in the spec as `module:name`."""

import inspect
import sys
from collections.abc import Callable
from functools import reduce
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

import anyio
import anyio.lowlevel
from anyio.to_thread import run_sync

from judgemeter.errors import SpecError, excerpt
from judgemeter.spec.model import Spec

# A function that calls sys.exit must not take the run down with it.
USER_FAULTS = (Exception, SystemExit)


def _load(spec: Spec, key: str, name: str) -> Callable[[Any], Any]:
    """Import `name`, looking beside the spec and in the working directory too."""
    for folder in (Path.cwd(), spec.folder.resolve()):
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
    invalidate_caches()
    module, _, attribute = name.partition(":")
    try:
        function: object = reduce(getattr, attribute.split("."), import_module(module))
    except USER_FAULTS as error:
        raise SpecError(
            f'{spec.place}: {key}: cannot load "{name}" ({describe(error)}). '
            "Put the module beside the spec, or install it."
        ) from None
    if not callable(function):
        raise SpecError(f'{spec.place}: {key}: "{name}" is not a function. Name one.')
    return function


class UserFunction:
    """Awaits a user's function. A synchronous one runs on a thread, so that replies are stored meanwhile."""

    def __init__(self, spec: Spec, key: str, name: str, threads: int = 1) -> None:
        self._function = _load(spec, key, name)
        self._threads = anyio.CapacityLimiter(threads)

    async def __call__(self, argument: Any) -> Any:
        if inspect.iscoroutinefunction(self._function):
            # An async function that never awaits would otherwise block the event loop.
            await anyio.lowlevel.checkpoint()
            return await self._function(argument)
        value = await run_sync(self._function, argument, abandon_on_cancel=True, limiter=self._threads)
        return await value if inspect.isawaitable(value) else value


def describe(error: BaseException) -> str:
    return excerpt(f"{type(error).__name__}: {error}", 300)
