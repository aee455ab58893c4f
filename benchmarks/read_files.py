"""Reading labels and items at audit scale, as ratios to Arrow's and orjson's bare readers.

python -m benchmarks.read_files [--items 72851] [--raters 60]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

from judgemeter.sources.load import load_sources
from judgemeter.tables.formats.write import write_table
from judgemeter.tables.items.metadata import MetadataBuilder
from judgemeter.tables.items.read import read_items

BARE = {
    ".csv": pyarrow.csv.read_csv,
    ".jsonl": pyarrow.json.read_json,
    ".parquet": pyarrow.parquet.read_table,
}


def write_files(folder: Path, items: int, raters: int) -> None:
    rng = np.random.default_rng(0)
    ids = pa.array([f"item-{number:06}" for number in range(items)])
    tables = [
        pa.table(
            {
                "item_id": ids,
                "rater": pa.repeat(f"judge-{rater}", items),
                "rater_kind": pa.repeat("llm", items),
                "criterion": pa.repeat("verdict", items),
                "label": pa.array(["pass", "fail"]).take(rng.integers(2, size=items)),
            }
        )
        for rater in range(raters)
    ]
    for suffix in BARE:
        write_table(tables, folder / f"labels{suffix}")
    texts = {"question": pa.repeat("Why? " * 60, items), "answer": pa.repeat("Because. " * 100, items)}
    write_table(
        [pa.table({"item_id": ids, "topic": pa.repeat("maths", items)} | texts)], folder / "items.jsonl"
    )


def read(path: Path, bare: bool) -> None:
    if path.stem == "labels":
        BARE[path.suffix](path) if bare else load_sources([path])
    elif bare:
        with path.open("rb") as stream:
            for line in stream:
                orjson.loads(line)
    else:
        builder = MetadataBuilder()
        for batch in read_items(path):
            builder.add(batch)
        builder.finish()


def in_child(*arguments: object) -> list[float]:
    """Peak memory belongs to a process, so each step has its own."""
    done = subprocess.run([sys.executable, __file__, *map(str, arguments)], capture_output=True, check=True)
    return [float(word) for word in done.stdout.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=72_851)
    parser.add_argument("--raters", type=int, default=60)
    for step in ("--write", "--read", "--bare"):
        parser.add_argument(step, type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.write:
        write_files(args.write, args.items, args.raters)
    elif args.read or args.bare:
        pa.array([0])  # Arrow's first array loads pandas where that is installed.
        start = time.process_time()
        read(args.read or args.bare, bool(args.bare))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        print(time.process_time() - start, peak)
    else:
        with tempfile.TemporaryDirectory() as folder:
            in_child("--write", folder, "--items", args.items, "--raters", args.raters)
            print(f"{args.items * args.raters:,} labels, {args.items:,} items")
            for path in sorted(Path(folder).iterdir()):
                (cpu, peak), (bare_cpu, bare_peak) = in_child("--read", path), in_child("--bare", path)
                print(f"{path.name:15} {cpu:5.2f} s CPU ({cpu / bare_cpu:.1f} x bare)", end=" ")
                print(f"{peak:5.0f} MB ({peak / bare_peak:.1f} x bare)")


if __name__ == "__main__":
    main()
