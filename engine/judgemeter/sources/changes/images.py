"""Compares image files with the hashes that a run keeps of them."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from judgemeter.results.notice import Notice
from judgemeter.results.wording import counted, listed
from judgemeter.store.inputs import Inputs
from judgemeter.tables.facts import Stale


def image_hashes(inputs: Inputs) -> dict[tuple[str | None, str], str]:
    """The hash for each item and path. A path starts at the spec's folder, and an example has no item."""
    rows = inputs.table("images").to_pylist() if inputs.has("images") else []
    return {(row["item_id"], row["path"]): row["sha256"] for row in rows}


def items_with_other_images(old: Inputs, new: Inputs) -> set[str]:
    """The items that name the same file in both runs, though its bytes differ."""
    # The runs' specs may lie in different folders, so files are matched by their names.
    sides: list[dict[tuple[str, str], list[str]]] = [{}, {}]
    for side, inputs in zip(sides, (old, new), strict=True):
        for (item, path), digest in image_hashes(inputs).items():
            if item is not None:
                side.setdefault((item, Path(path).name), []).append(digest)
    before, after = sides
    return {key[0] for key, own in before.items() if sorted(after.get(key, own)) != sorted(own)}


def image_doubts(spec_folder: Path, run: Path, inputs: Inputs) -> Iterator[Stale | Notice]:
    """A checkout that has none of the images cannot be checked. Any other difference makes the run stale."""
    stored = {path: digest for (_, path), digest in image_hashes(inputs).items()}
    now = {path: _hash(spec_folder / path) for path in stored}
    changed = [path for path, digest in now.items() if digest != stored[path]]
    if changed and not any(now.values()):
        why = f"none of them is here, such as {spec_folder / changed[0]}"
        yield Notice("images_unchecked", f"Could not check whether the images of {run} have changed: {why}.")
    elif changed:
        what = f"{counted(len(changed), 'image')} changed or went missing ({listed(changed, 3)})"
        yield Stale(f"The run is stale: {what}. Run the spec again.")


def _hash(file: Path) -> str | None:
    try:
        if not file.is_file():
            return None
        with file.open("rb") as stream:
            if stream.peek(32).startswith(b"version https://git-lfs"):
                return None
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None
