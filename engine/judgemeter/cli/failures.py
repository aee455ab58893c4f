"""The one place where errors become exit codes. None becomes 1, which means that a gate failed."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from judgemeter.cli.signals import discard_output
from judgemeter.errors import JudgemeterError, excerpt

# EX_SOFTWARE in sysexits.h, and what a shell reports for SIGINT and SIGPIPE.
_UNEXPECTED, _INTERRUPTED, _OUTPUT_CLOSED = 70, 130, 141
_TRACEBACK = "JUDGEMETER_TRACEBACK"


@contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
    except (SystemExit, typer.Exit, typer.BadParameter):
        raise
    except BaseException as error:
        sys.exit(_report(error))


def tell(message: str) -> None:
    """Prints to standard error, whose reader may have gone."""
    try:
        print(message, file=sys.stderr, flush=True)
    except OSError:
        discard_output(2)


def _report(error: BaseException) -> int:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, KeyboardInterrupt):
        return _INTERRUPTED
    if isinstance(error, BrokenPipeError):
        discard_output(1)
        discard_output(2)
        return _OUTPUT_CLOSED
    if wanted := os.environ.get(_TRACEBACK, "0") not in ("", "0"):
        _tell_safely(_without_keys("".join(traceback.format_exception(error))))
    if isinstance(error, JudgemeterError):
        message, code = str(error), error.exit_code
    elif isinstance(error, OSError):
        message, code = f"{error.filename}: {error.strerror}." if error.filename else str(error), 2
    else:
        found = excerpt(_without_keys(f"{type(error).__name__}: {error}"), 300)
        advice = "Please report it." if wanted else f"To see where, run the command with {_TRACEBACK}=1."
        message, code = f"judgemeter failed unexpectedly ({found}). {advice}", _UNEXPECTED
    _tell_safely(f"error: {message}")
    return code


def _tell_safely(message: str) -> None:
    from judgemeter.render.console import printable

    tell(printable(message))


def _without_keys(text: str) -> str:
    from judgemeter.spec.hosts.redaction import Redactor, secrets_in

    return Redactor(secrets_in(dict(os.environ))).in_message(text)
