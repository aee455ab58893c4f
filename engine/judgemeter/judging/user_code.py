"""Users' own functions, named in the spec as `module:name`."""

import inspect
import sys
from collections.abc import Callable
from functools import reduce
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from judgemeter.errors import SpecError, excerpt
from judgemeter.spec.model import Spec

# A function that calls sys.exit must not take the run down with it.
USER_FAULTS = (Exception, SystemExit)


def load_function(spec: Spec, key: str, name: str) -> Callable[[Any], Any]:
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


async def settled(value: Any) -> Any:
    """What a function returned, whether it is sync or async."""
    return await value if inspect.isawaitable(value) else value


def describe(error: BaseException) -> str:
    return excerpt(f"{type(error).__name__}: {error}", 300)
