"""Makes a verb's `**options` behave like keyword arguments that were written out."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar, get_args, get_type_hints

from judgemeter.sources.options import options_in
from judgemeter.spec.load import SpecLike

P = ParamSpec("P")
T = TypeVar("T")


def takes_source_options(verb: Callable[P, T]) -> Callable[P, T]:
    """List each option in the verb's signature and docstring, and refuse unknown keywords."""
    signature = inspect.signature(verb)
    *own, options = signature.parameters.values()
    (group,) = get_args(options.annotation)
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
        for name, hint in get_type_hints(group, localns={"SpecLike": SpecLike}).items()
    ]
    signature = signature.replace(parameters=[*own, *added])

    @wraps(verb)
    def checked(*args: P.args, **keywords: P.kwargs) -> T:
        if unknown := keywords.keys() - signature.parameters.keys():
            raise TypeError(f"{verb.__name__}() got an unexpected keyword argument {min(unknown)!r}")
        return verb(*args, **keywords)

    checked.__signature__ = signature  # type: ignore[attr-defined]
    lines = "".join(f"\n    {name}: {option.help}" for name, option in options_in(group).items())
    checked.__doc__ = f"{inspect.getdoc(verb)}\n\nKeyword Args:{lines}"
    return checked
