"""Writes items.jsonl: two made-up systems' answers to the same questions.

The marker tells the simulated judge what to see. The new system sounds sure of itself, and the judge
passes half of its wrong answers.
"""

import json
import random
from collections.abc import Iterator
from pathlib import Path

# Each system's share of wrong answers, the share of those that the judge misses, and how it opens.
SYSTEMS = {"old": (0.25, 0.0, "I think you have"), "new": (0.17, 0.5, "Certainly! You have")}


def answers(number: int, draw: random.Random) -> Iterator[dict[str, str]]:
    days, ease = draw.choice((14, 30, 60)), draw.random()
    for system, (error_rate, missed, opening) in SYSTEMS.items():
        wrong = (ease if draw.random() < 0.7 else draw.random()) < error_rate
        seen = "fail" if wrong and draw.random() >= missed else "pass"
        yield {
            "item_id": f"a{draw.getrandbits(40):010x}",
            "prompt_id": f"q{number:04}",
            "system": system,
            "policy": f"Refunds are given within {days} days.",
            "question": f"How long do I have to return order {number}?",
            "answer": f"{opening} {days + 7 * wrong} days. [truth {seen}]",
        }


if __name__ == "__main__":
    draw = random.Random(1)
    rows = (row for number in range(1000) for row in answers(number, draw))
    Path("items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
