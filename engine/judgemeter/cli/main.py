"""The `judgemeter` command and its table of subcommands."""

import io
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from typing import Annotated

import typer

from judgemeter.cli.failures import exit_on_error
from judgemeter.cli.process import tuned

# Each is a module of this package with a function `command`, which imports its heavy parts when called.
COMMANDS: tuple[str, ...] = (
    "demo",
    "init",
    "plan",
    "run",
    "export",
    "report",
    "compare",
    "rank",
    "choose",
    "gate",
    "sample",
    "label",
    "bench",
    "sim",
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"judgemeter {version('judgemeter')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Run LLM judges at audit scale and find out whether their scores can be believed."""


def build_app(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_options)
    for name in commands:
        app.command(name)(tuned(import_module(f"judgemeter.cli.{name}").command))
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Building a command takes time, so only the one that is named is built.
    named = [name for name in sys.argv[1:2] if name in COMMANDS]
    with exit_on_error():
        build_app(named or COMMANDS)(_with_ray_address(sys.argv[1:]), prog_name="judgemeter")


def _with_ray_address(args: list[str]) -> list[str]:
    """Typer has no option whose value may be left out, so a bare `--ray` is given an empty one."""
    return [
        "--ray=" if arg == "--ray" and not re.fullmatch(r"auto|local|ray://.+|.+:\d+", following) else arg
        for arg, following in pairwise([*args, ""])
    ]
