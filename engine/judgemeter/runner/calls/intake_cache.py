"""Lets a finished run whose spec and items are unchanged take its calls from the run directory."""

from contextlib import suppress
from pathlib import Path

from judgemeter.results.notice import Notice
from judgemeter.runner.calls.calls import Calls
from judgemeter.runner.calls.intake import Findings, Intake
from judgemeter.spec.model import Spec
from judgemeter.store.cache import CacheEntry
from judgemeter.store.files import sha256_of
from judgemeter.store.inputs import Inputs
from judgemeter.store.reader import is_run
from judgemeter.store.writing.writer import RunWriter

# The tables that `Intake.read` writes. The people's labels are always read again.
_TABLES = ("items", "calls", "metadata")


class IntakeCache:
    """Create this before the items are read, and call `settle` once they have been."""

    def __init__(self, spec: Spec, intake: Intake, writer: RunWriter) -> None:
        self._spec, self._writer, self._file = spec, writer, intake.file
        self._entry: CacheEntry | None = None
        if self._file is None or (recipe := intake.recipe()) is None:
            return
        # The reader of the items says what is wrong with a file that cannot be read.
        with suppress(OSError):
            if self._file.is_file():
                self._state = _state_of(self._file)
                self._entry = CacheEntry(writer.folder, "intake", (recipe, sha256_of(self._file)))

    def restore(self) -> tuple[Calls, Findings] | None:
        """The calls without their prompts, if nothing has changed. The draft then holds the items."""
        folder, draft = self._writer.folder, self._writer.draft
        stored = self._entry.read() if self._entry and is_run(folder) else None
        if stored is None or not draft.adopt(folder / stored["inputs"], stored["tables"]):
            return None
        inputs = Inputs(draft.folder)
        calls = Calls(self._spec, None)
        calls.restore(inputs.table("metadata", ["item_id"])["item_id"], inputs.call_keys())
        in_prompt, errors = (
            {judge: tuple(items) for judge, items in stored[key].items()} for key in ("in_prompt", "errors")
        )
        return calls, Findings([Notice(*notice) for notice in stored["warnings"]], in_prompt, errors)

    def settle(self) -> None:
        """If the file was written to since it was hashed, the hash may not be of the items that were read."""
        try:
            unchanged = self._file and self._entry and self._state == _state_of(self._file)
        except OSError:
            unchanged = False
        self._entry = self._entry if unchanged else None

    def save(self, findings: Findings) -> None:
        """Call this after the draft has been committed."""
        if self._entry is not None:
            draft = self._writer.draft
            result = {
                "inputs": draft.name,
                "tables": {name: draft.hashes[name] for name in _TABLES},
                "warnings": [(notice.code, notice.message) for notice in findings.warnings],
                "in_prompt": findings.in_prompt,
                "errors": findings.errors,
            }
            self._entry.write(result)


def _state_of(file: Path) -> tuple[int, ...]:
    found = file.stat()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
