"""Keeps a command from writing over the files that it reads, or that a run was made from."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from judgemeter.errors import InputError
from judgemeter.spec.identity.code import code_files, functions_of
from judgemeter.spec.load import load_spec
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import resolve_judges
from judgemeter.store.manifest import MANIFEST, read_manifest
from judgemeter.store.reply_files import REPLIES
from judgemeter.tables.formats.records import path_of

_RUN_FILES = (MANIFEST, REPLIES, "batches", "locks")


def spec_files(spec: Spec) -> list[Path]:
    """The spec's own file and those that it names, except its calibration record."""
    judges = resolve_judges(spec)
    named = [spec.items.path, spec.policy.register_path if spec.policy else None]
    named += [
        path for rubric in spec.rubrics.values() for path in (rubric.prompt_file, *rubric.example_files)
    ]
    named += spec.humans.paths if spec.humans else ()
    code = [file for j in judges for name in functions_of(j).values() for file in code_files(spec, name)]
    return [*filter(None, [spec.file]), *(spec.locate(path) for path in named if path), *code]


def check_outputs(
    outputs: Iterable[object], inputs: Iterable[object], *, spec: object = None, record: object = None
) -> None:
    """Refuse an output that is an input, another output or a run's own file.

    Args:
        outputs: Paths. Entries that are not paths are ignored, as in `inputs`.
        inputs: Files and run directories. A run stands for the files that it was made from too.
        spec: A spec or its path. It stands for the files that it names too.
        record: One more output, which may replace a calibration record.
    """
    paths = [Path(one) for one in (record, *outputs) if isinstance(one, str | os.PathLike)]
    if not paths:
        return
    given = [path for path in map(path_of, inputs) if path]
    runs = [path for path in given if _is_run(path)]
    own = load_spec(spec) if isinstance(spec, str | os.PathLike | dict | Spec) else None
    taken = [*given, *(spec_files(own) if own else ())]
    for place, path in enumerate(paths):
        check_outside_runs(path)
        is_record = place == 0 and record is not None
        files = [*taken, *(file for run in runs for file in _run_sources(run, path, is_record))]
        if own and own.calibration and not is_record:
            files.append(own.locate(own.calibration))
        # A sample's record of its design lies beside it.
        files += [Path(f"{file}.design.json") for file in files if Path(f"{file}.design.json").exists()]
        if any(_same_file(path, file) for file in files):
            raise InputError(
                f"{path} is an input or another output, and would be overwritten. Choose another name."
            )
        taken.append(path)


def check_outside_runs(path: Path) -> None:
    real = Path(os.path.realpath(path))
    for step in (real, *real.parents):
        if (step.name in _RUN_FILES or step.name.startswith("inputs-")) and _is_run(step.parent):
            raise InputError(f"{path} is among a run's own files. Write it somewhere else.")


def _is_run(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and any(folder.glob("inputs-*"))


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def _run_sources(run: Path, output: Path, is_record: bool) -> Iterator[Path]:
    """The files that the run was made from, as far as they still exist."""
    manifest = read_manifest(run)
    spec = manifest.spec
    people = spec.get("humans", {}).get("path", [])
    named = [spec.get("items", {}).get("path"), spec.get("rubric", {}).get("prompt_file")]
    named += [spec.get("policy", {}).get("register_path"), *([people] if isinstance(people, str) else people)]
    named += [] if is_record else [spec.get("calibration")]
    # A run may have been moved, or hold no list of files. Its spec's paths are then tried from every folder
    # that may be the spec's.
    near = {*run.absolute().parents, *output.absolute().parents, *Path(os.path.realpath(output)).parents}
    homes = [folder for folder in near if any(folder.glob("*.toml"))] + ([] if manifest.files else [Path()])
    files = [home / Path(name).expanduser() for home in homes for name in named if name]
    return filter(os.path.exists, [*files, *(run.resolve() / name for name in manifest.files)])
