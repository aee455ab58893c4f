"""Keeps a command from writing over the files that it reads."""

from collections.abc import Iterable
from pathlib import Path

from judgemeter.errors import InputError
from judgemeter.spec.model import Spec
from judgemeter.tables.formats.records import path_of


def spec_files(spec: Spec) -> list[Path]:
    """The items, prompt, policy register and human labels that the spec names."""
    named = [spec.items.path, spec.rubric.prompt_file, spec.policy.register_path if spec.policy else None]
    return [spec.locate(path) for path in (*named, *(spec.humans.paths if spec.humans else ())) if path]


def check_outputs(outputs: Iterable[object], inputs: Iterable[object]) -> None:
    """Refuse an output that is also an input or another output. Entries that are not paths are ignored."""
    taken = {path.resolve() for path in map(path_of, inputs) if path}
    for path in filter(None, map(path_of, outputs)):
        if path.resolve() in taken:
            raise InputError(
                f"{path} is an input or another output, and would be overwritten. Choose another name."
            )
        taken.add(path.resolve())
