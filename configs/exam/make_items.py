"""Writes items.jsonl: made-up exam answers, each with markers for the simulated grader."""

import json
import random
from pathlib import Path

DIMENSIONS = ("fluency", "vocabulary", "grammar", "relevance")
TOPICS = ("your home town", "a book you enjoyed", "a hard decision", "a journey")
MIDDLE = 6


def item(number: int, draw: random.Random) -> dict[str, str]:
    topic, ability = draw.choice(TOPICS), draw.gauss(0, 1.1)
    markers = []
    for name in DIMENSIONS:
        band = round(2 * (MIDDLE + ability + draw.gauss(0, 0.4))) / 2
        markers.append(f"[truth {name}={min(max(band, 3), 9):g}]")
    return {
        "item_id": f"a{number:03}",
        "question": f"Talk about {topic}.",
        "transcript": f"Made-up answer {number} about {topic}. {' '.join(markers)}",
    }


if __name__ == "__main__":
    draw = random.Random(3)
    lines = (json.dumps(item(number, draw)) + "\n" for number in range(300))
    Path("items.jsonl").write_text("".join(lines))
