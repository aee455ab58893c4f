"""Restores a tool's spelling of its headers, which people and spreadsheets recase and respace."""

import re
from functools import lru_cache

from judgemeter.tables.cells import name_key
from judgemeter.tables.formats.rows import FileRow


def respelled(row: FileRow, headers: tuple[str, ...]) -> FileRow:
    """The row with its keys spelled as in `headers`. There, `*` stands for a name that the user chose."""
    if not headers:
        return row
    spellings = ((name, _spelling(str(name), headers)) for name in row)
    return {name if own in row else own: row[name] for name, own in spellings}


@lru_cache(maxsize=4096)
def _spelling(name: str, headers: tuple[str, ...]) -> str:
    key = name_key(name)
    for header in headers if key != name else ():
        before, star, after = header.partition("*")
        if not star and key.replace("_", "") == header.replace("_", ""):
            return header
        if star and key.startswith(before) and key.endswith(after):
            ends = [re.escape(part).replace("_", r"[\s_-]+") for part in (before, after)]
            if found := re.fullmatch("(.+?)".join(ends), name.strip(), re.IGNORECASE):
                return before + found[1] + after
    return name
