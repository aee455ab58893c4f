"""The peak memory of `export`, for 28,000 items with 20 criteria and replies of 4 kB, in each format."""

import argparse
import random
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.harness import JUDGEMETER, measured, verdict, write_items

CRITERIA = [f"c{number}" for number in range(20)]
TARGET_MB = 400


def judge(item: dict[str, Any]) -> dict[str, str]:
    """Stands in for a model. Each rationale is different, so that replies do not compress to nothing."""
    return {"rationale": random.randbytes(1850).hex()} | dict.fromkeys(CRITERIA, "pass")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=28_000)
    count = parser.parse_args().items
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_items(folder / "items.jsonl", count)
        lines = ['[items]\npath = "items.jsonl"']
        lines += ['[judges.long]\nfunction = "benchmarks.export_memory:judge"\nversion = "1"']
        lines += [f'[criteria.{criterion}]\nlabels = ["pass", "fail"]' for criterion in CRITERIA]
        (folder / "spec.toml").write_text("\n".join(lines), encoding="utf-8")
        measured(*JUDGEMETER, "run", folder / "spec.toml", "--out", folder / "run", "--no-report")
        for kind in ("parquet", "csv", "jsonl"):
            file = folder / f"labels.{kind}"
            export = measured(*JUDGEMETER, "export", folder / "run", file)
            print(
                f"{kind}: {file.stat().st_size / 1e6:,.0f} MB written in {export.cpu_seconds:.1f} s of CPU, "
                f"peak {export.peak_mb:.0f} MB {verdict(f'{TARGET_MB} MB', export.peak_mb < TARGET_MB)}"
            )
            file.unlink()


if __name__ == "__main__":
    main()
