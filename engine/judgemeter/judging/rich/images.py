"""Finds and checks the images that items name. A file's bytes are read again only when a call is sent."""

import base64
import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from judgemeter.errors import InputError, SpecError, excerpt
from judgemeter.judging.rich.image_bytes import Header, read_header
from judgemeter.judging.rich.transcript import images_of
from judgemeter.judging.rich.turns import image_in, read_turns
from judgemeter.spec.model import Spec

# No file above this size is read. Most providers take less.
_MOST_BYTES = 50_000_000
_WEB = re.compile(r"https?://[^\s/]", re.IGNORECASE)
_DATA = re.compile(r"data:[^,]{0,200};base64,", re.IGNORECASE)
# Enough base64 text to reach the size of nearly any image.
_HEAD = 1 << 18


@dataclass(frozen=True, slots=True, repr=False)
class Image:
    """A file, a data URL or a web URL. Of a web URL, nothing but `url` is known."""

    url: str = ""
    # The file with its links resolved, and its path as the item gives it, from the spec's folder.
    file: str = ""
    named: str = ""
    sha256: str = ""
    media_type: str = ""
    width: int = 0
    height: int = 0
    size: int = 0

    def __repr__(self) -> str:
        return self.named or (f"a data URL of {self.size:,} bytes" if self.size else excerpt(self.url, 200))

    @property
    def is_on_the_web(self) -> bool:
        return not self.size

    @property
    def sent_bytes(self) -> int:
        """The length of its base64 text."""
        return (self.size + 2) // 3 * 4

    def address(self) -> str:
        """The web URL, or a data URL. Raises InputError if the file is no longer the one that was checked."""
        if not self.file:
            return self.url
        data = _read(Path(self.file), self.named)
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise InputError(f'the image "{self.named}" changed during the run. Run the same command again.')
        return _data_url(self.media_type, data)


def image_sources(value: Any) -> list[str]:
    """The paths and URLs in a field: one, a list, a list as JSON text, image parts or a conversation."""
    if isinstance(value, str):
        if value.lstrip().startswith(("[", "{")):
            try:
                return image_sources(json.loads(value))
            except (ValueError, RecursionError):
                pass
        if value.strip():
            return [value.strip()]
    elif isinstance(value, list | tuple):
        return [source for entry in value for source in image_sources(entry)]
    elif isinstance(value, bytes):
        return [_data_url("", value)]
    elif isinstance(value, Mapping):
        # Hugging Face's datasets store an image as its bytes and its path.
        if own := image_in(value) or value.get("bytes") or value.get("path") or value.get("url"):
            return image_sources(own)
        try:
            return images_of(read_turns(value))
        except InputError:
            pass
    found = "an empty field" if value is None or isinstance(value, str) else excerpt(str(value), 60)
    raise InputError(
        f"`image` needs a path, a URL or a list of them, but found {found}. "
        "If some items have no image, write {{ (photo or []) | image }}."
    )


class ImageFinder:
    """Turns paths and URLs into images. A file must lie under a folder that the user chose."""

    def __init__(self, spec: Spec, items: Path | None = None) -> None:
        """`items` is the items file, where it is not the spec's."""
        files = [items, spec.locate(spec.items.path) if spec.items.path else None]
        folders = [file if file.is_dir() else file.parent for file in files if file] or [spec.folder]
        for name in spec.items.image_folders or ():
            if not (folder := spec.locate(name)).is_dir():
                raise SpecError(f"{spec.place}: items.image_folders names {folder}, which is not a folder.")
            folders.append(folder)
        self._folders = list(dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders))
        self._home = os.path.realpath(spec.folder)
        self._cached_file = lru_cache(4096)(self._file)

    def find(self, source: str) -> Image:
        """Raises InputError for what is missing, outside the folders, too large or not an image."""
        if _WEB.match(source):
            return Image(source)
        if head := _DATA.match(source):
            try:
                data = _decoded(source[head.end() :])
            except ValueError:
                raise InputError("an image's data URL is not valid base64. Encode it again.") from None
            header = _header(data, "a data URL")
            digest = hashlib.sha256(data).hexdigest()
            return Image(_data_url(header.media_type, data), "", "", digest, *header, len(data))
        if "://" in source[:20] or source.startswith("data:") or "\0" in source or len(source) > 4000:
            raise InputError(
                f'"{excerpt(source, 60)}" cannot be sent as an image. '
                "Give a file's path, an https URL or a data URL such as data:image/png;base64,..."
            )
        return self._cached_file(source)

    def _file(self, source: str) -> Image:
        places = [(folder, Path(os.path.realpath(folder / source))) for folder in self._folders]
        allowed = [place for place in places if any(map(place[1].is_relative_to, self._folders))]
        found = next((place for place in allowed if os.access(place[1], os.F_OK)), None)
        if found is None:
            where, name = " or ".join(map(str, self._folders)), excerpt(source, 200)
            problem = "is not in" if len(allowed) == len(places) else "leads outside"
            raise InputError(
                f'the image "{name}" {problem} {where}. '
                "Correct the path, or add its folder to image_folders under [items]."
            )
        folder, file = found
        data = _read(file, source)
        named = Path(os.path.relpath(folder, self._home), source).as_posix()
        header = _header(data, f'"{source}"')
        return Image("", str(file), named, hashlib.sha256(data).hexdigest(), *header, len(data))


def ready_image(address: str) -> Image:
    """An image in the user's own messages. Those are sent as they are, so it is measured and not checked."""
    if not (head := _DATA.match(address)):
        return Image(address)
    try:
        header = read_header(_decoded(address[head.end() : head.end() + _HEAD]))
    except ValueError:
        header = None
    return Image("", "", "", "", *(header or Header("", 0, 0)), max((len(address) - head.end()) // 4 * 3, 1))


def _decoded(text: str) -> bytes:
    # Google's SDK writes the URL-safe alphabet, and some tools wrap lines or leave out the padding.
    text = "".join(text.split()).rstrip("=")
    return base64.b64decode(
        text + "=" * (-len(text) % 4), b"-_" if "-" in text or "_" in text else None, True
    )


def _data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _header(data: bytes, name: str) -> Header:
    if header := read_header(data):
        return header
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{name} is only a Git LFS pointer to an image. Run `git lfs pull`.")
    raise InputError(f"{name} does not hold a PNG, JPEG, GIF, WebP or HEIF image. Convert or replace it.")


def _read(file: Path, name: str) -> bytes:
    try:
        size = file.stat().st_size
        # Reading a pipe or a device might never end.
        if not file.is_file():
            raise InputError(f'the image "{name}" is not a file. Correct the path.')
        if size > _MOST_BYTES:
            raise InputError(
                f'the image "{name}" has {size / 1e6:,.1f} MB, and the limit is {_MOST_BYTES // 10**6} MB. '
                "Make it smaller."
            )
        return file.read_bytes()
    except OSError as error:
        raise InputError(f'the image "{name}" cannot be read at {file} ({error.strerror}).') from None
