"""Fills in labelling/first.csv as a simulated person would, by checking the answer against the policy."""

import csv
import re
from pathlib import Path

if __name__ == "__main__":
    sheet = Path("labelling/first.csv")
    with sheet.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    for row in rows:
        allowed, promised = (re.findall(r"(\d+) days", row[field]) for field in ("policy", "answer"))
        row["label"] = "pass" if allowed == promised else "fail"
    with sheet.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
