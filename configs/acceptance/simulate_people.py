"""Fills in the sheets under labelling/ as two simulated people would: from the marker, with a few slips."""

import csv
import random
from pathlib import Path

SLIPS = 0.02

if __name__ == "__main__":
    for sheet in sorted(Path("labelling").glob("*.csv")):
        with sheet.open(encoding="utf-8-sig", newline="") as stream:
            rows = list(csv.DictReader(stream))
        for row in rows:
            slip = random.Random(row["rater"] + row["item_id"]).random() < SLIPS
            row["label"] = "fail" if ("[truth fail]" in row["transcript"]) != slip else "pass"
        with sheet.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.DictWriter(stream, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
