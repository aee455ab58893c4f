"""Shows the options of `judgemeter.sources.options` on the command line."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, get_args, get_origin

import typer

from judgemeter.sources.options import Option, options_in

SourcesArgument = Annotated[
    list[Path],
    typer.Argument(metavar="SOURCE...", help="Run directories or label files.", show_default=False),
]


def takes_source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace `**options: Unpack[Group]` in the command's signature with each option of the group."""
    signature = inspect.signature(command)
    *own, options = signature.parameters.values()
    added = [_parameter(*entry) for entry in options_in(*get_args(options.annotation)).items()]
    command.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    return command


def _parameter(name: str, option: Option) -> inspect.Parameter:
    flag = "--" + name.replace("_", "-") + (f"/--{option.opposite}" if option.opposite else "")
    text = option.help + (" Repeatable." if get_origin(option.parsed_as) is list else "")
    shown = typer.Option(flag, metavar=option.metavar, help=text, show_default=False)
    hint = Annotated[option.parsed_as | None, shown]  # type: ignore[name-defined]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
