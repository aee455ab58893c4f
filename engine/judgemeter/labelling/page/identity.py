"""Which sample a page holds. That decides where its labels are kept, and what its download is called."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import orjson

from judgemeter.errors import InputError
from judgemeter.labelling.page.content import Content
from judgemeter.labelling.page.released import PREFIX, released_storage
from judgemeter.labelling.tasks import Field, as_field
from judgemeter.spec.model import Spec
from judgemeter.tables.cells import cell_text
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.items.read import field_of
from judgemeter.tables.schema import SAMPLE_FIELDS

PageData = dict[str, Any]

_STORAGE = "judgemeter-labels-2-"
_DATA = re.compile(rb'<script id="data" type="application/json">([^<]*)</script>')


def digest(value: Any) -> str:
    return hashlib.sha256(orjson.dumps(value)).hexdigest()[:16]


@dataclass
class Sample:
    spec: Spec
    rows: dict[str, FileRow]
    shown: list[str]
    content: Content
    # The fields that a page of version 0.1.0 would have shown.
    shown_before: list[str]

    @cached_property
    def columns(self) -> dict[str, str]:
        """A hash of each field's values and media files, under a hash of its name."""

        @cache
        def file_hash(file: Path) -> str:
            try:
                with file.open("rb") as stream:
                    return hashlib.file_digest(stream, "sha256").hexdigest()
            except OSError as error:
                raise InputError(f"{file} cannot be read ({error.strerror}).") from None

        rows = sorted(self.rows.items())
        return {
            digest(name): digest(
                [
                    (item, cell_text(row.get(name)), [*map(file_hash, self.content.files(row.get(name)))])
                    for item, row in rows
                ]
            )
            for name in sorted({name for _, row in rows for name in row} - {*SAMPLE_FIELDS})
        }

    @cached_property
    def _fields_before(self) -> dict[str, list[Field]]:
        homes, folder = self.content.homes, self.content.folder
        return {
            item: [as_field(field_of(row, name), homes, folder) for name in self.shown_before]
            for item, row in self.rows.items()
        }

    def identity(self, rater: str, path: Path) -> PageData:
        """The page's `storage`, `download` and `earlier` stores. Refuses to replace another sample's page."""
        own = digest([rater, self.spec.name, self.columns])
        storage, download, taken = None, None, False
        earlier: dict[str, PageData] = {}
        for place, page in self._pages_near(path):
            is_own = page["rater"] == rater and self._is_in(page, place)
            if place == path and not is_own:
                whose = "another sample" if page["rater"] == rater else f'the page of "{page["rater"]}"'
                raise InputError(
                    f"{path} holds {whose}, which someone may still be labelling. Write this one to "
                    f"another folder, as in --out {path.parent}-2, or delete that page."
                )
            if not is_own or (place != path and page.get("study", self.spec.name) != self.spec.name):
                taken |= page["rater"] == rater
                if page["storage"] == f"{_STORAGE}{own}":
                    # That page shows other fields of the same rows.
                    own = digest([own, sorted(self._shown_columns)])
                continue
            download = download or page.get("download", f"labels-{rater}.csv")
            if page["storage"].startswith(PREFIX):
                names = [criterion["name"] for criterion in page["criteria"]]
                is_sure = all(file.stat().st_mtime <= place.stat().st_mtime for file in self._files)
                earlier.setdefault(page["storage"], {"criteria": names, "sure": is_sure})
            else:
                storage = storage or page["storage"]
                earlier = page["earlier"] | earlier
        # The old hash left out the content of media files, so the person must confirm such labels.
        earlier.setdefault(
            released_storage(self.spec, rater, self._fields_before),
            {"criteria": [*self.spec.criteria], "sure": not self._has_media},
        )
        return {
            "storage": storage or f"{_STORAGE}{own}",
            "download": download or (f"labels-{rater}-{own[:6]}.csv" if taken else f"labels-{rater}.csv"),
            "earlier": earlier,
            "study": self.spec.name,
            "columns": self.columns,
            "shown": self._shown_columns,
        }

    @cached_property
    def _shown_columns(self) -> list[str]:
        names = [digest(name) for field in self.shown for name in (field, field.partition(".")[0])]
        return [name for name in dict.fromkeys(names) if name in self.columns]

    @cached_property
    def _files(self) -> set[Path]:
        values = (field_of(row, name) for row in self.rows.values() for name in self.shown)
        return {file for value in values for file in self.content.files(value)}

    @property
    def _has_media(self) -> bool:
        fields = (field for own in self._fields_before.values() for field in own)
        return bool(self._files) or any(field.media and not field.text for field in fields)

    def _is_in(self, page: PageData, place: Path) -> bool:
        """Whether the page has these items. Fields that neither page shows may differ."""
        if {task["item_id"] for task in page["tasks"]} != self.rows.keys():
            return False
        if "columns" in page:
            before = {page["columns"][name] for name in page["shown"]}
            now = {self.columns[name] for name in self._shown_columns}
            # A mended rubric may add or drop a field. Replacing a field makes another sample.
            if before - now and now - before:
                return False
            shared = {*page["shown"], *self._shown_columns} & page["columns"].keys() & self.columns.keys()
            return bool(shared) and all(page["columns"][name] == self.columns[name] for name in shared)
        return all(
            self._is_unchanged(old, self.rows[task["item_id"]], place.parent)
            for task in page["tasks"]
            for old in task["fields"]
        )

    def _is_unchanged(self, old: PageData, row: FileRow, folder: Path) -> bool:
        new = as_field(field_of(row, old["name"]), self.content.homes, folder)
        if new.text != old["text"] or new.address == old["address"]:
            return bool(new.text == old["text"])
        try:
            before, now = (folder / unquote(address or "") for address in (old["address"], new.address))
            return before.read_bytes() == now.read_bytes()
        except OSError:
            return False

    def _pages_near(self, path: Path) -> Iterator[tuple[Path, PageData]]:
        """The page at `path` first, then the person's other pages in the project's folders."""
        homes = {home.resolve() for home in (Path.cwd(), self.spec.folder, *self.content.homes)}
        above = path.resolve().parent.parent
        homes |= {above} if any(map(above.is_relative_to, homes)) else set()
        others = {found for home in homes for found in (home / path.name, *home.glob(f"*/{path.name}"))}
        for place in [path, *sorted(others - {path.resolve()})]:
            if page := _read_page(place):
                yield place, page


def _read_page(path: Path) -> PageData | None:
    try:
        found = _DATA.search(path.read_bytes())
        page = orjson.loads(found[1]) if found else None
    except (OSError, orjson.JSONDecodeError):
        return None
    return page if isinstance(page, dict) and {"rater", "storage", "tasks"} <= page.keys() else None
