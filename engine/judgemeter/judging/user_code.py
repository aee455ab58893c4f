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
from judgemeter.spec.code import code_files, source_of
from judgemeter.spec.model import Spec

# A function that calls sys.exit must not take the run down with it.
USER_FAULTS = (Exception, SystemExit)


# The source that each of the user's files had when it was loaded.
_LOADED: dict[Path, bytes] = {}


def _reload_changed(spec: Spec, name: str) -> None:
    """Runs again each file that was edited since it was loaded, so that its hash is of the code in use."""
    changed = False
    for file in map(Path.resolve, reversed(code_files(spec, name))):
        source = source_of(file)
        changed |= _LOADED.setdefault(file, source) != source
        for module in list(sys.modules.values()) if changed else ():
            loaded = getattr(module, "__dict__", {}).get("__file__")
            if loaded and Path(loaded).name == file.name and Path(loaded).resolve() == file:
                exec(compile(source, file, "exec"), vars(module))
        _LOADED[file] = source


def _load(spec: Spec, key: str, name: str) -> Callable[[Any], Any]:
    """Import `name`, looking beside the spec and in the working directory too."""
    for folder in (Path.cwd(), spec.folder.resolve()):
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
    invalidate_caches()
    module, _, attribute = name.partition(":")
    try:
        loaded = import_module(module)
        _reload_changed(spec, name)
        function: object = reduce(getattr, attribute.split("."), loaded)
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
