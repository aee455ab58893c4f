"""Inspect AI logs. A scorer is a rater, an epoch a trial, and each key of a dict score a criterion."""

import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from judgemeter.errors import InputError
from judgemeter.tables.formats.files import FORMATS, File, open_archive
from judgemeter.tables.formats.json_rows import parse_json
from judgemeter.tables.formats.limits import check_document
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.tools.item_fields import item_fields

NAME = "Inspect AI"

_ZSTANDARD = 93
# A member's local header ends with the lengths of its name and its extra field (PKWARE APPNOTE, 4.3.7).
_LOCAL_HEADER = struct.Struct("<26xHH")


def recognises(first: FileRow) -> bool:
    return {"status", "version"} <= first.keys() and isinstance(first.get("eval"), dict)


def labels(logs: list[Any], context: ReadContext) -> Iterator[FileRow]:
    yield from _sample_labels(logs[0].get("samples") or [])


def archive_labels(file: File) -> Iterator[FileRow]:
    """An `.eval` log is a zip file with one JSON member for each sample and epoch."""
    with open_archive(file) as archive:
        # A sample that was tried again is written again, and the last copy counts.
        members = {member.filename: member for member in archive.infolist()}
        if not {"header.json", "_journal/start.json"} & members.keys():
            raise InputError(f"{file} is a zip archive. Unpack it. {FORMATS}")
        wanted = [
            member for name, member in members.items() if name.startswith("samples/") and not member.is_dir()
        ]
        yield from _sample_labels(
            parse_json(_read(archive, m, str(file)), f"{file}, {m.filename}") for m in wanted
        )


def _sample_labels(samples: Iterable[Any]) -> Iterator[FileRow]:
    read = [(_item(sample), _scores(sample)) for sample in samples]
    asked = dict.fromkeys(key for _, scores in read for key in scores)
    # Scorers that give numbers share no scale with those that give words, such as C and I.
    worded = {key for _, scores in read for key, (value, _) in scores.items() if isinstance(value, str)}
    mixed = any(not criterion for _, criterion in worded)
    keyed = {scorer for scorer, criterion in asked if criterion}
    for item, scores in read:
        for key in asked:
            scorer, criterion = key
            if scorer in keyed and not criterion:
                continue
            value, reason = scores.get(key) or (None, None)
            answered = key in scores or (scorer, "") in scores
            yield item | {
                "rater": scorer,
                "rater_kind": "llm",
                "criterion": criterion or (scorer if mixed and key not in worded else ""),
                "label": value,
                "outcome": "ok" if value is not None else "unparseable" if answered else "failed",
                "rationale": reason,
            }


def _item(sample: Any) -> FileRow:
    texts = {"input": sample.get("input"), "target": sample.get("target")}
    texts["output"] = (sample.get("output") or {}).get("completion")
    fields = item_fields(sample.get("metadata") or {})
    return {"item_id": sample["id"], "trial": sample.get("epoch", 1)} | texts | fields


def _scores(sample: Any) -> dict[tuple[str, str], tuple[Any, str | None]]:
    """The value and explanation for each scorer and criterion. An unreadable score (NaN) is None."""
    scores = {}
    for scorer, score in (sample.get("scores") or {}).items():
        value = score["value"]
        if isinstance(value, list):
            value = {f"{scorer} {place}": part for place, part in enumerate(value, 1)}
        for criterion, part in (value if isinstance(value, dict) else {"": value}).items():
            scores[scorer, criterion] = (part, score.get("explanation"))
    return scores


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> bytes:
    check_document(member.file_size, name)
    if member.compress_type != _ZSTANDARD or archive.fp is None:
        return archive.read(member)
    # Python reads Zstandard members only from 3.14 on; Arrow has the codec.
    archive.fp.seek(member.header_offset)
    header = archive.fp.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size)
    archive.fp.seek(sum(_LOCAL_HEADER.unpack(header)), 1)
    with pa.CompressedInputStream(pa.BufferReader(archive.fp.read(member.compress_size)), "zstd") as stream:
        raw: bytes = stream.read(member.file_size)
    if zlib.crc32(raw) != member.CRC:
        raise zipfile.BadZipFile(f"bad checksum for {member.filename}")
    return raw
