"""The peak memory of a run that shows 5,000 images of 500 kB to three judges, directly or in batches."""

import argparse
import random
import struct
import tempfile
import zlib
from pathlib import Path

import orjson

from benchmarks.harness import JUDGEMETER, PROMPT, measured, simulator, verdict, write_spec

TARGET_MB = 500
SIDE = 408


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def write_images(folder: Path, count: int) -> Path:
    """Each PNG holds the same noise and a comment of its own, so that no two files are equal."""
    rows = b"".join(b"\0" + random.randbytes(3 * SIDE) for _ in range(SIDE))
    head = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", SIDE, SIDE, 8, 2, 0, 0, 0))
    rest = chunk(b"IDAT", zlib.compress(rows, 0)) + chunk(b"IEND", b"")
    with (folder / "items.jsonl").open("wb") as items:
        for number in range(count):
            (folder / f"{number}.png").write_bytes(head + chunk(b"tEXt", b"Comment\0%d" % number) + rest)
            items.write(orjson.dumps({"photo": f"{number}.png"}) + b"\n")
    return folder / "items.jsonl"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=5000)
    parser.add_argument("--batch", action="store_true")
    options = parser.parse_args()
    # The provider allows more calls at once than would fit in the target.
    with tempfile.TemporaryDirectory() as name, simulator("--latency", 0.3) as base_url:
        spec = write_spec(write_images(Path(name), options.images), base_url, 3, concurrency=1000)
        spec.write_text(spec.read_text("utf-8").replace(PROMPT, "Is it sharp? {{ photo | image }}"), "utf-8")
        flags = ["--batch"] * options.batch
        run = measured(*JUDGEMETER, "run", spec, "--out", Path(name, "run"), "--no-report", *flags)
    print(
        f"{options.images:,} images by three judges: {run.cpu_seconds:.1f} s of CPU, "
        f"peak {run.peak_mb:.0f} MB {verdict(f'{TARGET_MB} MB', run.peak_mb < TARGET_MB)}"
    )


if __name__ == "__main__":
    main()
