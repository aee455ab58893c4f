"""Writes items.jsonl: made-up exam answers, each with markers for the simulated grader.

With --squeeze the markers move toward the middle of the scale. The same answers then get other grades, as
they would if the provider had changed the model.
"""

import json
import random
import sys
from pathlib import Path

DIMENSIONS = ("fluency", "vocabulary", "grammar", "relevance")
TOPICS = ("your home town", "a book you enjoyed", "a hard decision", "a journey")
MIDDLE = 6


def item(number: int, draw: random.Random, spread: float) -> dict[str, str]:
    topic, ability = draw.choice(TOPICS), draw.gauss(0, 1.1)
    markers = []
    for name in DIMENSIONS:
        band = round(2 * (MIDDLE + spread * (ability + draw.gauss(0, 0.4)))) / 2
        markers.append(f"[truth {name}={min(max(band, 3), 9):g}]")
    return {
        "item_id": f"a{number:03}",
        "question": f"Talk about {topic}.",
        "transcript": f"Made-up answer {number} about {topic}. {' '.join(markers)}",
    }


if __name__ == "__main__":
    draw, spread = random.Random(3), 0.6 if "--squeeze" in sys.argv else 1
    lines = (json.dumps(item(number, draw, spread)) + "\n" for number in range(300))
    Path("items.jsonl").write_text("".join(lines))
