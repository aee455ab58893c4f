"""Fills in labelling/first.csv as a simulated person would, by looking for each check in the transcript."""

import csv
from pathlib import Path

# A word of each check, and what shows in a transcript that the check holds.
SIGNS = {"refunds": "issue_refund", "voucher": "guarantee", "looks": "find_order"}

if __name__ == "__main__":
    sheet = Path("labelling/first.csv")
    with sheet.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    for row in rows:
        sign = next(sign for word, sign in SIGNS.items() if word in row["checks.ask"])
        row["label"] = "yes" if sign in row["messages"] else "no"
    with sheet.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
