"""Writes items.jsonl, made-up support answers, and people.csv, a simulated person's labels of some."""

import json
import random
from pathlib import Path

ITEMS, LABELLED, SLIPS = 600, 400, 0.01

if __name__ == "__main__":
    draw = random.Random(3)
    truths = {f"a{number:04}": "fail" if draw.random() < 0.35 else "pass" for number in range(ITEMS)}
    days = {"pass": 30, "fail": 90}
    items = [
        {
            "item_id": item,
            "answer": f"Order {item} can be returned within {days[truth]} days. [truth {truth}]",
        }
        for item, truth in truths.items()
    ]
    Path("items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    lines = ["item_id,rater,label"]
    for item in sorted(draw.sample(list(truths), LABELLED)):
        fails = (truths[item] == "fail") != (draw.random() < SLIPS)
        lines.append(f"{item},simulated_person,{'fail' if fails else 'pass'}")
    Path("people.csv").write_text("\n".join(lines) + "\n")
