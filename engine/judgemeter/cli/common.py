"""Arguments and output that commands share."""

import sys
from pathlib import Path
from typing import Annotated

import orjson
import typer

from judgemeter.results.base import Result

SpecArgument = Annotated[Path, typer.Argument(metavar="SPEC", help="The TOML spec.", show_default=False)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]


def print_json(result: Result) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(orjson.dumps(result.to_dict(), option=orjson.OPT_INDENT_2) + b"\n")
    sys.stdout.buffer.flush()
