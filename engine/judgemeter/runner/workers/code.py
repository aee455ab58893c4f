"""A worker must run the same code as the driver, since the run directory records only the driver's."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import invalidate_caches
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from judgemeter.errors import SpecError
from judgemeter.spec.identity.code import code_hash, functions_of
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import resolve_judges


@dataclass(frozen=True)
class Code:
    release: str
    # By `module:name`, the hash of each of the user's functions that workers call.
    hashes: dict[str, str]
    # By relative path, the user's modules that another machine may not have.
    files: dict[str, bytes] = field(repr=False)


def code_of(spec: Spec, *, with_files: bool) -> Code:
    functions = {
        name
        for judge in resolve_judges(spec)
        for key, name in functions_of(judge).items()
        if key != "prompt_function"
    }
    hashes = {name: found for name in functions if (found := code_hash(spec, name))}
    files = _local_files(spec, [name.partition(":")[0] for name in hashes]) if with_files else {}
    return Code(version("judgemeter"), hashes, files)


def _local_files(spec: Spec, modules: list[str]) -> dict[str, bytes]:
    """Those of `modules`, and of all that they import, that lie beside the spec or in the working folder."""
    files: dict[str, bytes] = {}
    seen = {"judgemeter"}
    while modules:
        if (package := modules.pop().partition(".")[0]) in seen:
            continue
        seen.add(package)
        for root in (spec.folder, Path()):
            paths = [*root.glob(f"{package}.py"), *root.glob(f"{package}/**/*.py")]
            for path in paths:
                with suppress(OSError, SyntaxError, ValueError):
                    source = files[path.relative_to(root).as_posix()] = path.read_bytes()
                    modules += _imports(source)
            if paths:
                break
    return files


def _imports(source: bytes) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def install(code: Code) -> TemporaryDirectory[str]:
    """The files come last on the import path, since a machine's own copy may have data files beside it."""
    folder = TemporaryDirectory(prefix="judgemeter-code-", ignore_cleanup_errors=True)
    for name, source in code.files.items():
        (path := Path(folder.name, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source)
    sys.path.append(folder.name)
    invalidate_caches()
    return folder


def check_same(spec: Spec, code: Code) -> None:
    if (own := version("judgemeter")) != code.release:
        raise SpecError(f"A worker has judgemeter {own}. Install {code.release} on every node.")
    for name, expected in code.hashes.items():
        # A file that is missing is reported when the function is loaded.
        if code_hash(spec, name) not in (expected, None):
            raise SpecError(
                f'A worker has another version of the file of "{name}" than this command began with. '
                "Give every machine the same file, and run the command again."
            )
