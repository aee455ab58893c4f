"""Limits on a file's size. A file past a limit is refused before memory or time runs out."""

from judgemeter.errors import InputError

MB = 1 << 20

MAX_ITEM_BYTES = 32 * MB
MAX_NESTING = 64
MAX_COLUMNS = 16_384
MAX_RATERS = 10_000
MAX_CRITERIA = 1_000
MAX_LABEL_ROWS = 50_000_000
MAX_LABEL_CELLS = 500_000_000
# A JSON document or a workbook cannot be streamed: all of it is in memory at once.
MAX_DOCUMENT_BYTES = 512 * MB
MAX_SHEET_CELLS = 20_000_000
# A packed file may unpack to the larger of this size and this multiple of its own.
MAX_UNPACKED_BYTES = 256 * MB
MAX_UNPACK_RATIO = 200


def too_large(place: str) -> InputError:
    return InputError(
        f"{place}: one row is larger than the limit of {MAX_ITEM_BYTES // MB} MB. "
        "Look for an unclosed quote or missing line ends, or shorten the item."
    )


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: values are nested past the limit of {MAX_NESTING} levels. Flatten them.")


def check_count(count: int, limit: int, what: str, place: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"{place} has {count:,} {what}; the limit is {limit:,}. {remedy}")


def check_unpacked(unpacked: int, packed: int, place: str) -> None:
    if unpacked > max(MAX_UNPACKED_BYTES, MAX_UNPACK_RATIO * packed):
        raise InputError(
            f"{place} unpacks past the limit of {MAX_UNPACKED_BYTES // MB} MB and {MAX_UNPACK_RATIO} times "
            "its own size. If that is right, give it as plain CSV or JSONL."
        )


def check_document(size: int, place: str) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{place} is past the limit of {MAX_DOCUMENT_BYTES // MB} MB for a file that is read whole. "
            "Save it as JSONL, CSV or Parquet."
        )
