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
from judgemeter.spec.identity.code import code_files, given_callable, source_of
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


def _forget_namesakes(spec: Spec, module: str) -> None:
    """Python imports a name once, so a module from another project's folder would stand in for this one's."""
    package, folder = module.partition(".")[0], spec.folder.resolve()
    other = _import_root(package)
    if other in (None, folder) or package in sys.stdlib_module_names or not _holds(folder, package):
        return
    tops = {name.partition(".")[0] for name in list(sys.modules)} - {"__main__"}
    # The modules that the function's own file imports have the same problem.
    twins = {top for top in tops if _holds(folder, top) and _import_root(top) == other}
    for name in [name for name in list(sys.modules) if name.partition(".")[0] in twins]:
        del sys.modules[name]


def _holds(folder: Path, package: str) -> bool:
    return (folder / f"{package}.py").is_file() or (folder / package / "__init__.py").is_file()


def _import_root(package: str) -> Path | None:
    """The folder from which a top-level module or package was imported, or None if it has not been."""
    file = getattr(sys.modules.get(package), "__dict__", {}).get("__file__")
    if not file:
        return None
    return Path(file).parents[Path(file).stem == "__init__"].resolve()


def _load(spec: Spec, key: str, name: str) -> Callable[..., Any]:
    """Import `name`, looking beside the spec and in the working directory too."""
    if given := given_callable(spec, name):
        return given.function
    module, _, attribute = name.partition(":")
    # The order is that in which `code_files` looks, so that the file which is hashed is the one that runs.
    folders = list(dict.fromkeys(map(str, (spec.folder.resolve(), Path.cwd()))))
    sys.path[:] = [*folders, *(path for path in sys.path if path not in folders)]
    _forget_namesakes(spec, module)
    invalidate_caches()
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

    async def __call__(self, *arguments: Any) -> Any:
        if inspect.iscoroutinefunction(self._function):
            # An async function that never awaits would otherwise block the event loop.
            await anyio.lowlevel.checkpoint()
            return await self._function(*arguments)
        value = await run_sync(self._function, *arguments, abandon_on_cancel=True, limiter=self._threads)
        return await value if inspect.isawaitable(value) else value


def describe(error: BaseException) -> str:
    return excerpt(f"{type(error).__name__}: {error}", 300)
