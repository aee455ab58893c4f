"""Finds and hashes the files of the user's functions, without importing them."""

import ast
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec, resolve_name
from pathlib import Path

from judgemeter.errors import SpecError
from judgemeter.spec.callables import GivenCallable
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge


def functions_of(judge: ResolvedJudge) -> dict[str, str]:
    """The `module:name` of each function that the judge's verdicts rest on, by its key in the spec."""
    if judge.settings.function:
        return {"function": judge.settings.function}
    named = {"prompt_function": judge.rubric.prompt_function, "parse_function": judge.rubric.parse_function}
    return {key: name for key, name in named.items() if name}


def given_callable(spec: Spec, function: str) -> GivenCallable | None:
    """The callable that the name stands for, if a program gave one in place of `module:name`."""
    return spec._callables.get(function)


def check_no_callables(spec: Spec) -> None:
    if spec._callables:
        raise SpecError(
            "Workers cannot be sent a callable. Put the function in a module and name it in the spec, like "
            '"myapp.grading:grade", or run without workers.'
        )


def code_hashes(judge: ResolvedJudge) -> dict[str, str]:
    """The hash of each of those functions whose file is here."""
    return {key: found for key, name in functions_of(judge).items() if (found := code_hash(judge.spec, name))}


def code_hash(spec: Spec, function: str) -> str | None:
    """A hash of the function's file that ignores line endings, or None if the file is not here."""
    if given := given_callable(spec, function):
        return given.hash
    try:
        sources = [source_of(file) for file in code_files(spec, function)]
    except OSError:
        return None
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:16] if sources else None


def source_of(file: Path) -> bytes:
    return file.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def code_files(spec: Spec, function: str) -> list[Path]:
    """The named module's file. If that only imports the function, the file that defines it follows."""
    module, _, name = function.partition(":")
    name = name.partition(".")[0]
    files: list[Path] = []
    while (file := _module_file(spec, module)) and file not in files:
        files.append(file)
        module, name = _imported_from(file, module, name) or (module, name)
    return files


def _imported_from(file: Path, module: str, name: str) -> tuple[str, str] | None:
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    with suppress(OSError, SyntaxError, ValueError, ImportError):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    if (alias.asname or alias.name) == name:
                        return resolve_name("." * node.level + (node.module or ""), package), alias.name
    return None


def _module_file(spec: Spec, module: str) -> Path | None:
    if module == "__main__":
        return None
    steps = module.split(".")
    for root in _roots(spec, steps[0]):
        for file in (root.joinpath(*steps, "__init__.py"), root.joinpath(*steps).with_suffix(".py")):
            if file.is_file():
                return file
    return None


def _roots(spec: Spec, package: str) -> Iterator[Path]:
    """Beside the spec, the working directory, and where the package is installed."""
    yield from (spec.folder, Path())
    try:
        # Looking up a name without a dot imports nothing.
        found = find_spec(package)
    except (ImportError, ValueError):
        return
    if found:
        places = found.submodule_search_locations or filter(None, [found.origin])
        yield from (Path(place).parent for place in places)


def origin_of(judge: ResolvedJudge) -> str | None:
    """Where the judge's verdicts come from: its provider's address, or the hash of its function's file."""
    function = judge.settings.function
    return code_hash(judge.spec, function) if function else judge.provider.base_url.rstrip("/")
