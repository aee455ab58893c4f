"""The one error family. A message says what was found, where, and what to do."""

import difflib
import shlex
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple


class JudgemeterError(Exception):
    """A fault that the user can mend. The command line prints it and exits with `exit_code`."""

    exit_code = 2


class SpecError(JudgemeterError):
    """The spec is wrong, or lacks something that the command needs."""


class InputError(JudgemeterError):
    """A file, a run directory or an argument is wrong."""


class Reading(NamedTuple):
    """One way to read a file, and the command-line words that choose it, such as ("--id", "uid")."""

    meaning: str
    options: Sequence[str]


class SeveralReadings(InputError):
    """A file cannot be read without a guess. The message gives each reading with the options to paste."""

    def __init__(self, problem: str, readings: Sequence[Reading]) -> None:
        self.problem, self.readings = problem, tuple(readings)
        lines = (f"\n  {meaning}:\n    {shlex.join(options)}" for meaning, options in self.readings)
        super().__init__(f"{problem} Add the options of the reading that you mean.{''.join(lines)}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problem, self.readings)


class StorageError(JudgemeterError):
    """The run directory cannot be written. What it already holds is whole, and the run can be resumed."""

    exit_code = 4


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A closing sentence that names the nearest choice, with a leading space; empty where none is near."""
    folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(word[:200].casefold(), folded, n=1, cutoff=0.6)
    return f' Did you mean "{folded[near[0]]}"?' if near else ""


def excerpt(text: str, limit: int = 80) -> str:
    """The start of `text` on one line, for quoting in a message."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"
